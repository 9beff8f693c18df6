// A filter is the person's program, and needs their keys, so it runs on the host. A workspace's files are a model's,
// so it never runs among them: `./clean.sh`, or `python -m tool`, would find the model's version.
import { statSync } from 'node:fs';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UsageError } from '../../../domain/errors';
import { quote } from '../../../domain/text/shell';
import { GitError } from '../../../infra/git';
import { readRecord } from '../../../infra/save-file';
import type { BareRepository } from './bare-repository';
import { isOn, type Settings } from './git-config';
import { LFS } from './lfs';
import { convertingDir, withTree, type WorkTree } from './work-tree';

/** Without its settings, a filter's name is all that tells of what it would have done. */
const HIDES = /crypt|secret|cipher|sops|vault|gpg|pgp|seal|(^|[^a-z])(age|agenix|enc)($|[^a-z])/i;

/** A filter sees a model's text, and may well put variables into it, so it gets none that holds a key. */
const PASSED = `PATH HOME USER LOGNAME LANG TMPDIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR GNUPGHOME SSH_AUTH_SOCK
  DBUS_SESSION_BUS_ADDRESS SOPS_AGE_KEY_FILE AWS_PROFILE`.split(/\s+/);
const SETTINGS_FILES = ['GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM'];

export interface Filters {
  /** Those that attributes name as the work starts, other than Git LFS. */
  named: string[];
  defined: string[];
  required: string[];
  /** False for a URL, which does not come with the settings that the person has in their own clone. */
  complete: boolean;
}

const recordOf = (clone: BareRepository): string => join(convertingDir(clone), 'filters.json');

export async function filtersOf(clone: BareRepository): Promise<Filters> {
  return readRecord<Filters>(recordOf(clone)) ?? { named: [], defined: [], required: [], complete: true };
}

/** Whether a file under this filter may be stored only through it. */
export function isNeeded({ defined, required, complete }: Filters, name: string): boolean {
  return name !== LFS && (required.includes(name) || HIDES.test(name) || (!complete && !defined.includes(name)));
}

/** The filters that hide what a file holds, and that the person has unlocked. */
export function encrypting({ named, defined }: Filters): string[] {
  return named.filter((name) => HIDES.test(name) && defined.includes(name));
}

/** Writes a script for each of the person's commands, and returns the settings that make git use those. */
export async function saveFilters(
  clone: BareRepository,
  { settings, named, gitDir }: { settings: Settings; named: string[]; gitDir: string | undefined },
): Promise<[string, string][]> {
  const names = new Set([...settings.keys()].flatMap((key) => /^filter\.(.+)\.\w+$/.exec(key)?.[1] ?? []));
  names.delete(LFS);
  const filters: Filters = {
    named: named.filter((name) => name !== LFS),
    defined: [],
    required: [],
    complete: !!gitDir,
  };
  const drivers: [string, string][] = [];
  for (const [n, name] of [...names].entries()) {
    const setting = (key: string): string | undefined => settings.get(`filter.${name}.${key}`) || undefined;
    const required = isOn(setting('required'));
    if (required) filters.required.push(name);
    if (setting('clean') ?? setting('process')) filters.defined.push(name);
    for (const kind of setting('process') ? ['process'] : ['clean', 'smudge']) {
      const command = setting(kind) ?? (required ? undefined : 'cat');
      if (!command) continue;
      const script = `filters/${n}.${kind}`;
      await writeScript(clone, script, command, gitDir);
      drivers.push([`filter.${name}.${kind}`, `${kind === 'process' ? '' : 'SEPTET_FILE=%f; '}${sourcing(script)}`]);
    }
    // Git would otherwise store the file as it is when the filter fails.
    drivers.push([`filter.${name}.required`, 'true']);
  }
  await writeFile(recordOf(clone), JSON.stringify(filters));
  return drivers;
}

/** Git starts a shell among the workspace's files. That must leave before it looks for any program. */
function sourcing(script: string): string {
  return `. "$SEPTET_CONVERTING/${script}"`;
}

async function writeScript(
  clone: BareRepository,
  script: string,
  command: string,
  gitDir: string | undefined,
): Promise<void> {
  const file = join(convertingDir(clone), script);
  const before = script.endsWith('process') ? undefined : /^((?:[^%]|%[^f])*)%f/.exec(command)?.[1];
  const text = script.endsWith('process')
    ? command
    : command.replace(/%([%f])/g, (_, letter) => (letter === '%' ? '%' : '"$SEPTET_FILE"'));
  // Given a name in the person's checkout, a filter could read their file in place of the workspace's.
  const inCheckout = gitDir !== undefined && before === undefined;
  await mkdir(`${file}.cwd`, { recursive: true });
  if (gitDir && !inCheckout) await linkScripts(command, clone.source, `${file}.cwd`);

  const isInQuotes = before !== undefined && before.split('"').length % 2 === 0;
  const unsafe = isInQuotes ? '-*|*[!A-Za-z0-9_./@+-]*' : '-*';
  const variables = [
    ...PASSED.map((name) => `\${${name}+"${name}=$${name}"}`),
    ...SETTINGS_FILES.flatMap((name) => (process.env[name] ? quote(`${name}=${process.env[name]}`) : [])),
    ...(gitDir && !inCheckout ? [quote(`GIT_DIR=${gitDir}`)] : []),
    '"SEPTET_FILE=$SEPTET_FILE"',
  ];
  const lines = [
    before !== undefined &&
      `case $SEPTET_FILE in ${unsafe}) echo "A filter cannot be given this name." >&2; exit 1;; esac`,
    `cd ${inCheckout ? quote(clone.source) : `"$SEPTET_CONVERTING/${script}.cwd"`} || exit`,
    `exec env -i ${variables.join(' ')} /bin/sh -c ${quote(text)}`,
  ];
  await writeFile(file, `${lines.filter(Boolean).join('\n')}\n`);
}

/** Lets a command find, in an otherwise empty folder, the files of the person's checkout that it names. */
async function linkScripts(command: string, source: string, cwd: string): Promise<void> {
  const paths = new Set(command.split(/[\s"'=]+/).map((word) => join('.', word)));
  for (const path of [...paths].filter((each) => !each.startsWith('..') && each.length < 200)) {
    if (!statSync(join(source, path), { throwIfNoEntry: false })?.isFile()) continue;
    await mkdir(dirname(join(cwd, path)), { recursive: true });
    await symlink(join(source, path), join(cwd, path));
  }
}

/** Tries each filter that the commit names, both ways, and returns warnings about those that the person lacks. */
export async function checkFilters(clone: BareRepository, commit: string): Promise<string[]> {
  const filters = await filtersOf(clone);
  const warnings: string[] = [];
  for (const name of filters.named) {
    const required = filters.required.includes(name);
    if (required || filters.defined.includes(name)) {
      await withTree(clone, commit, (files) => tryFilter(files, name, required)).catch((error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        throw new UsageError(
          `The git filter "${name}", which this repository's attributes name, does not work for Septet. ` +
            `Mend filter.${name} in your git settings, or unlock it.\n${filterError(error)}`,
        );
      });
    } else if (isNeeded(filters, name)) {
      warnings.push(
        `Your git settings lack the filter "${name}", so its files are checked out as they are stored, ` +
          'and none can be added or changed.',
      );
    }
  }
  return warnings;
}

async function tryFilter(files: WorkTree, name: string, required: boolean): Promise<void> {
  const paths = await files.paths();
  const attributes = await files.attributes(paths);
  const sample = paths.find((path) => attributes.get(path)?.filter === name);
  if (sample) {
    await files.onPaths(['checkout-index'], [sample]);
    await files.onPaths(['update-index', '--force-remove'], [sample]);
    await files.onPaths(['update-index', '--add', '--info-only'], [sample]);
  } else if (required) {
    await writeFile(join(files.dir, '.gitattributes'), `* filter=${name}\n`);
    await files.git(['hash-object', '--path=sample', '--stdin'], Buffer.from('{}\n'));
  }
}

/** What git and the filter said, without the lines that only quote Septet's own command. */
export function filterError({ stderr }: GitError): string {
  return stderr
    .replace(/^.*SEPTET_CONVERTING.*\n?/gm, '')
    .trim()
    .slice(-1000);
}
