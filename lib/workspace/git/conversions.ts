// The clone itself converts nothing. Beside it is a second git folder with the same objects, for git commands that
// read or write files. That one has the person's settings for line endings, their attributes, filters and ignore rules.
import { existsSync, statSync } from 'node:fs';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { GitError } from '../../../infra/git';
import type { BareRepository } from './bare-repository';
import { checkFilters, saveFilters } from './filters';
import { settingsText } from './git-config';
import { isLfsInstalled, LFS, lfsDriver } from './lfs';
import { asThePerson, personalGitDir, personalSettings } from './origin';
import { convertingDir, globalAttributes, personalIgnores } from './work-tree';

const SETTINGS = '^(core\\.(autocrlf|eol|safecrlf|checkroundtripencoding|attributesfile|excludesfile)|filter\\..*)$';
/** As the last line of `info/attributes`, this wins over any `.gitattributes`. */
const NO_DRIVERS = '* !diff !merge !export-ignore !export-subst';

/** Returns warnings, and fails if a filter that the commit needs does not work. */
export async function saveConversions(clone: BareRepository, commit: string): Promise<string[]> {
  const dir = convertingDir(clone);
  const [settings, gitDir] = await Promise.all([personalSettings(clone, SETTINGS), personalGitDir(clone)]);
  const ofUser = (key: string, name: string): Promise<string> => {
    const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', name);
    return textOf(resolve(asThePerson(clone).cwd!, settings.get(key)?.replace(/^~(?=\/)/, homedir) ?? usual));
  };
  const ofRepository = async (name: string): Promise<string> => (gitDir ? textOf(join(gitDir, 'info', name)) : '');
  const [global, local, config, ...ignores] = await Promise.all([
    ofUser('core.attributesfile', 'attributes'),
    ofRepository('attributes'),
    textOf(join(clone.gitDir, 'config')),
    // The later rule wins, as the repository's do over the global ones.
    ofUser('core.excludesfile', 'ignore'),
    ofRepository('exclude'),
  ]);
  const core = settingsText([...settings].filter(([key]) => /^core\.(?!.*file$)/.test(key)));
  const named = [...new Set([...(await filtersNamedBy(clone, commit)), ...filtersIn(`${global}\n${local}`)])];

  await mkdir(join(dir, 'refs'), { recursive: true });
  await symlink('../objects', join(dir, 'objects'));
  const drivers = await saveFilters(clone, { settings, named, gitDir });
  // Without Git LFS the person's git ignores its attribute too. A commit that holds pointers is refused later.
  if (!named.includes(LFS) || (await isLfsInstalled(clone))) drivers.push(...(await lfsDriver(clone)));
  const files = {
    HEAD: `${commit}\n`,
    config: config + core + settingsText(drivers),
    'core-settings': core,
    'info/attributes': `${local}\n${NO_DRIVERS}\n`,
  };
  await mkdir(join(dir, 'info'));
  await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(dir, name), text)));
  await writeFile(globalAttributes(clone), global);
  await writeFile(personalIgnores(clone), ignores.map((text) => text.replace(/^\ufeff/, '')).join('\n'));
  return checkFilters(clone, commit);
}

/** What a workspace's own git folder needs in order to convert alike, but for filters, which only Septet runs. */
export async function viewConversions(clone: BareRepository): Promise<{ settings: string; attributes: string }> {
  const dir = convertingDir(clone);
  const global = settingsText([
    ['core.attributesFile', globalAttributes(clone)],
    ['core.excludesFile', personalIgnores(clone)],
  ]);
  const attributes = await textOf(join(existsSync(dir) ? dir : clone.gitDir, 'info', 'attributes'));
  return { settings: global + (await textOf(join(dir, 'core-settings'))), attributes: `${attributes}* !filter\n` };
}

export async function mayUseLfs(clone: BareRepository, commit: string): Promise<boolean> {
  const dir = convertingDir(clone);
  const own = (await textOf(globalAttributes(clone))) + (await textOf(join(dir, 'info', 'attributes')));
  return [...filtersIn(own), ...(await filtersNamedBy(clone, commit))].includes(LFS);
}

async function filtersNamedBy(clone: BareRepository, commit: string): Promise<string[]> {
  const lines = await clone
    .git(['grep', '--no-color', '-h', '--text', '-F', 'filter=', commit, '--', ':(glob)**/.gitattributes'])
    .catch((error: unknown) => (error instanceof GitError && error.exitCode === 1 ? '' : Promise.reject(error)));
  return filtersIn(lines);
}

function filtersIn(attributes: string): string[] {
  return [...attributes.matchAll(/^(?![ \t]*#).*\sfilter=(\S+)/gm)].map(([, name]) => name!);
}

async function textOf(file: string): Promise<string> {
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFile(file, 'utf8') : '';
}
