// What a seat reads is not always the file: secrets are hidden, long text is cut, and odd bytes cannot be decoded.
// A marker stands in each such place, and a seat that wrote it back would destroy what it stands for.
import { isUtf8 } from 'node:buffer';
import { changedEncrypted } from './encrypted';
import { splitAtNul, type Clone } from './git/repository';
import { forGit, toGit, withTree } from './git/work-tree';
import { leakingFiles } from './leaks';
import type { RepoSettings } from './repo-settings';
import { redact, textsIn } from './secrets';

interface Marker {
  /** Both git and JavaScript read it. */
  pattern: string;
  advice: string;
  /** What a commit message says in its place. */
  inWords: string;
  /** Whether this change loses something that the marker was shown for. */
  replaces(before: Buffer, after: Buffer): boolean;
  /** Whether a seat can have been shown it at all. Absent: yes. */
  isShown?(): Promise<boolean>;
}

const MAX_NAMED = 20;
const LEAKS =
  'would be committed with a secret in the clear. Take it out, and have the code read it from its variable or file. ' +
  'An encrypted file can move only to a path that .gitattributes puts under the same filter.';
const REDACTED = '\\[redacted\\]';
const CUTS = [
  '… \\[[0-9]+ more characters\\]',
  '\\[\\.\\.\\. (omitted end of long line|[0-9]+ more match(es)?)\\]',
  '\\[[0-9]+ lines in all; go on with start_line [0-9]+\\]',
  '\\[[0-9]+ bytes (left out, from offset|are no longer kept)',
  '\\[more from offset [0-9]+\\]',
  '^\\[the file is empty\\]',
];

export class Markers {
  private readonly markers: Marker[];

  constructor(private readonly run: { clone: Clone; base: string; task?: string; repoSettings: RepoSettings }) {
    const { clone, base, repoSettings } = run;
    const hidden = (file: Buffer): number =>
      count(REDACTED, redact(file.toString(), repoSettings.secrets)) - count(REDACTED, file.toString());
    this.markers = [
      {
        pattern: REDACTED,
        advice: 'stands for a secret that you are not shown. Edit around it, or read the value from its variable',
        inWords: '(a secret)',
        replaces: (before, after) => hidden(before) > hidden(after),
        // No command is given a provider's key, so one shows only where a file holds it.
        isShown: async () => repoSettings.givesSecrets || (await textsIn(clone, base, repoSettings.secrets)).length > 0,
      },
      {
        pattern: CUTS.join('|'),
        advice: 'marks where text was cut for you. Edit around that place, or copy it with a command',
        inWords: '…',
        replaces: (before, after) => /^.{2001}/m.test(before.toString()) && after.length < before.length,
      },
      {
        pattern: '\ufffd',
        advice: 'stands for bytes that are not UTF-8. Edit around them, or copy them with a command',
        inWords: '?',
        replaces: (before) => !isUtf8(before),
      },
    ];
  }

  /** Why a file must not change like this, if it must not. */
  async objection(path: string, before: Buffer = Buffer.alloc(0), after: Buffer): Promise<string | undefined> {
    if (after.subarray(0, 8000).includes(0)) return undefined;
    for (const marker of this.markers) {
      const found = matches(marker.pattern, after);
      if (found.length <= matches(marker.pattern, before).length) continue;
      if (!marker.replaces(before, after) && (await this.isOrdinaryText(marker))) continue;
      const text = Buffer.from(found.at(-1)!, 'latin1').toString();
      return `${path} would gain "${text}", which ${marker.advice}. If you mean these very characters, write one as an escape.`;
    }
    return undefined;
  }

  /** The same for each file that differs between two trees, however it was written. Nor may one gain a secret. */
  async objections(from: string, to: string): Promise<string | undefined> {
    const found: string[] = [];
    for await (const { objection } of this.spoiledFiles(from, to)) if (found.push(objection) === MAX_NAMED) break;
    return found.join('\n') || undefined;
  }

  /** A message is reworded and never refused, since a marker there has destroyed nothing. */
  async reword(message: string): Promise<string> {
    for (const marker of this.markers) {
      if (count(marker.pattern, message) === 0 || (await this.isOrdinaryText(marker))) continue;
      message = message.replace(new RegExp(marker.pattern, 'gm'), marker.inWords);
    }
    return message;
  }

  /** For work that nobody will mend: the commit again, with each file that is objected to as its parent has it. */
  async putBackSpoiled(commit: string, parent: string): Promise<string> {
    const { clone } = this.run;
    const paths = new Set<string>();
    for await (const { path, origin } of this.spoiledFiles(parent, commit)) paths.add(origin).add(path);
    if (paths.size === 0) return commit;
    const changes = await clone.git(['diff-tree', '-r', '-z', '--raw', parent, commit]);
    const entries = [...changes.matchAll(/:(\d+) \d+ (\w+) \w+ \w\0([^\0]+)\0/g)].flatMap(([, mode, blob, path]) =>
      paths.has(path!) ? forGit(`${mode} ${blob}\t${path}`) : [],
    );
    const tree = await withTree(clone, commit, async (files) => {
      await files.git(['update-index', '-z', '--index-info'], toGit(entries));
      return files.line(['write-tree']);
    });
    const message = await clone.line(['log', '-1', '--format=%B', commit]);
    const names = [...paths].slice(0, MAX_NAMED).join(', ');
    const note = `Changes to these files are left out, since they hold a secret, or Septet's markers in place of content: ${names}`;
    return clone.commitTree(tree, parent, `${message}\n\n${note}`);
  }

  private async *spoiledFiles(
    from: string,
    to: string,
  ): AsyncGenerator<{ path: string; origin: string; objection: string }> {
    const { clone } = this.run;
    for (const path of await leakingFiles(this.run, from, to))
      yield { path, origin: path, objection: `${path} ${LEAKS}` };
    const any = this.markers.map(({ pattern }) => pattern).join('|');
    const listing = await clone.git(['diff-tree', '-r', '-z', '--name-only', '--diff-filter=d', `-G${any}`, from, to]);
    // Git searches the stored form, in which encryption hides a marker too.
    const paths = new Set([...splitAtNul(listing), ...(await changedEncrypted(clone, from, to))]);
    if (paths.size === 0) return;
    // A file that has only moved brings its own text along.
    const moves = await clone.git(['diff-tree', '-r', '-z', '-M', '--name-status', '--diff-filter=R', from, to]);
    const origins = new Map([...moves.matchAll(/R\d*\0([^\0]+)\0([^\0]+)\0/g)].map(([, old, path]) => [path, old]));
    for (const path of paths) {
      const origin = origins.get(path) ?? path;
      const [before, after] = await Promise.all([clone.readFile(from, origin), clone.readFile(to, path)]);
      const objection = after && (await this.objection(path, before, after));
      if (objection) yield { path, origin, objection };
    }
  }

  /** A project may use the same text for ends of its own, as one that scrubs logs does. */
  private async isOrdinaryText({ pattern, isShown }: Marker): Promise<boolean> {
    const { clone, base, task = '' } = this.run;
    if (count(pattern, task) > 0 || (isShown && !(await isShown()))) return true;
    return (await clone.grep(base, ['-l', '-E'], [pattern])) !== '';
  }
}

function count(pattern: string, text: string): number {
  return text.match(new RegExp(pattern, 'gm'))?.length ?? 0;
}

/** By bytes, since decoding would itself put in U+FFFD. */
function matches(pattern: string, file: Buffer): string[] {
  return file.toString('latin1').match(new RegExp(Buffer.from(pattern).toString('latin1'), 'gm')) ?? [];
}
