import { posix } from 'node:path';
import type { Repository } from '../types';
import { parsePackageJson } from './manifests';

const names = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, ...parts]) => parts.join(':'));

const inSections = (text: string, header: RegExp): string =>
  text
    .split(/^(?=\[)/m)
    .filter((section) => header.test(section))
    .join('');

/** The packages that a manifest names. What those bring with them shows in the lockfile's diff. */
const MANIFESTS: [RegExp, (text: string) => string[]][] = [
  [
    /^package\.json$/,
    (text) =>
      Object.entries(parsePackageJson(text) ?? {}).flatMap(([key, value]) =>
        /^(dev|optional|peer)?dependencies$/i.test(key) ? Object.keys(value ?? {}) : [],
      ),
  ],
  [/requirements.*\.txt$/, (text) => names(text, /^\uFEFF?([A-Za-z\d][\w.-]*)/gm)],
  [
    /^pyproject\.toml$/,
    (text) => {
      const runtime = /^dependencies *= *\[[^]*?\]\s*$/m.exec(text)?.[0] ?? '';
      const groups = inSections(text, /^\[(project\.optional-dependencies|dependency-groups)\]/);
      return names(`${runtime}${groups}`, /[[,\n]\s*["']([A-Za-z\d][\w.-]*)/g);
    },
  ],
  [/^go\.mod$/, (text) => names(text, /^(?:require)?\s+(\S+) v\d/gm)],
  [
    /^Cargo\.toml$/,
    (text) => [
      ...names(inSections(text, /^\[.*dependencies\]/), /^([\w-]+)[\w.]* *=/gm),
      ...names(text, /^\[.*dependencies\.([\w-]+)\]/gm),
    ],
  ],
  [/^pom\.xml$/, (text) => names(text, /<dependency>\s*<groupId>(.+?)<\/groupId>\s*<artifactId>(.+?)</g)],
  [/^build\.gradle(\.kts)?$|\.versions\.toml$/, (text) => names(text, /["']([\w.-]+):([\w.-]+)[:"']/g)],
];

/** The packages that the manifests of `to` name and those of `from` do not. */
export async function newPackages(repository: Repository, from: string, to: string): Promise<string[]> {
  const changes = await repository.changedFiles(from, to);
  const packagesIn = async (commit: string): Promise<Set<string>> => {
    const found = changes.map(async ({ path }) => {
      const read = MANIFESTS.find(([name]) => name.test(posix.basename(path)))?.[1];
      return read ? read((await repository.readFile(commit, path))?.toString() ?? '') : [];
    });
    return new Set((await Promise.all(found)).flat());
  };
  const [before, after] = await Promise.all([packagesIn(from), packagesIn(to)]);
  return [...after].filter((name) => !before.has(name)).sort();
}
