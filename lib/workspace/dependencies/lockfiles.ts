import { capped } from '../../../domain/text/text';

const MAX_LISTED = 40;

/** A package's name and version, as each kind of lockfile writes them. */
const ENTRIES = [
  /node_modules\/((?:@[^/"]+\/)?[^/"]+)": \{\s*(?:"name": "[^"]*",\s*)?"version": "([^"]+)"/g, // npm
  /^name = "([^"]+)"\s+version = "([^"]+)"/gm, // Cargo, Poetry, uv, PDM
  /^ {12}"name": "([^"]+)",\s+"version": "([^"]+)"/gm, // Composer
  /^"?(@?[^@\s"]+)@.*:\r?\n +version:? "?([^"\s]+)/gm, // Yarn
  /^ {2}['"]?\/?(@?[^@\s'"]+)@(\d[^:('"\s]*)/gm, // pnpm
  /: \["(@?[^@"]+)@([^"]+)"/g, // Bun
  /^(\S+) (v[^\s/]+) h1:/gm, // Go
  /^ {4}([\w.-]+) \((\d[^)]*)\)\r?$/gm, // Bundler
  /^([\w.-]+:[\w.-]+):([^=\s]+)=/gm, // Gradle
];

/** In a few lines, for a reader who is spared the file. A new host is how a lockfile would bring in a stranger's code. */
export function lockfileChanges(before: string, after: string): string {
  const packages = (text: string): string[] =>
    ENTRIES.flatMap((pattern) => [...text.matchAll(pattern)].map(([, name, version]) => `${name} ${version}`));
  const hosts = (text: string): string[] =>
    [...text.matchAll(/:\/\/(?:[^\s/@"']+@)?([\w.-]+)/g)].map(([, host]) => host!);
  const line = (label: string, these: string[], butNot: string[]): string[] => {
    const known = new Set(butNot);
    const names = [...new Set(these)].filter((name) => !known.has(name));
    return names.length > 0 ? [`  ${label}: ${capped(names, MAX_LISTED).join(', ')}`] : [];
  };
  const [old, now] = [packages(before), packages(after)];
  return [
    ...line('added', now, old),
    ...line('removed', old, now),
    ...line('new hosts', hosts(after), hosts(before)),
  ].join('\n');
}
