// What every seat is told first. It changes least, so a provider's cache can serve it from one assignment to the next.
import { machine, type } from 'node:os';
import { block } from '../../domain/text/markdown';
import { capped } from '../../domain/text/text';
import { findProgram } from '../../infra/path-search';
import { toolchainVersions } from '../../lib/gate/pins';
import { personsWords, section } from './brief';
import type { DutyContext, Section } from './duty';
import type { HouseRules } from './house-rules';
import { earlierRuns, theMerge } from './lineage-brief';

const SERVICES = { postgres: 'a Postgres at $DATABASE_URL', redis: 'a Redis at $REDIS_URL' };
const BROWSERS = ['chromium', 'chromium-browser', 'google-chrome'];
const MAX_OUTLINE_LINES = 80;

export async function surroundings(context: DutyContext, rules: HouseRules, commit: string): Promise<Section[]> {
  const { task, instructions, record, area } = context;
  const { commands } = record.setup;
  const [versions, root, changes] = await Promise.all([
    toolchainVersions(area.repository, area.base, commands),
    rules.atRoot(),
    area.repository.changedFiles(area.base, commit),
  ]);
  const services = (commands.services ?? []).map(
    (name) => `Your commands find ${SERVICES[name]}. It starts empty and is yours alone. The gate gets a fresh one.`,
  );
  const browser = BROWSERS.find((name) => findProgram(name));
  return [
    section('The task', task),
    section('Earlier runs on this branch', ...earlierRuns(record)),
    section('The merge', ...theMerge(record)),
    section("The person's standing instructions", instructions),
    root,
    section(
      'Where you work',
      `Today is ${new Date().toISOString().slice(0, 10)}. The system is ${[`${type()} on ${machine()}`, ...versions].join(', with ')}.`,
      `The base commit, which the diff is taken from, is ${area.base.slice(0, 12)}.`,
      browser && `The machine has ${browser}, for screenshots with --headless --no-sandbox.`,
      ...services,
    ),
    ...(await rules.forPathsIn(changes.map(({ path }) => path).join('\n'))),
    personsWords(record.messages.all),
  ];
}

/** All the files of a small repository. Of a large one, the folders that are nearest the root, with their sizes. */
export async function repositoryOutline({ area }: DutyContext, commit: string): Promise<Section> {
  const paths = (await area.repository.listFiles(commit)).map((path) => path.split('/'));
  if (paths.length === 0) return section('The repository', 'It is empty.');
  const entriesOf = (files: string[][], depth: number): Map<string, string[][]> => {
    const entries = new Map<string, string[][]>();
    for (const file of files) {
      const name = file.slice(0, depth).join('/') + (file.length > depth ? '/' : '');
      (entries.get(name) ?? entries.set(name, []).get(name)!).push(file);
    }
    return entries;
  };
  const shown = entriesOf(paths, 1);
  // What is added to a Map is visited later in the same loop, so shallow folders are opened first.
  for (const [name, files] of shown) {
    const inside = name.endsWith('/') && entriesOf(files, name.split('/').length);
    if (!inside || shown.size + inside.size - 1 > MAX_OUTLINE_LINES) continue;
    shown.delete(name);
    for (const [inner, its] of inside) shown.set(inner, its);
  }
  const lines = [...shown]
    .map(([name, files]) => (name.endsWith('/') ? `${name} (${files.length} files)` : name))
    .sort();
  const foldersFirst =
    lines.length > MAX_OUTLINE_LINES ? lines.sort((a, b) => +b.includes('/') - +a.includes('/')) : lines;
  return section("The repository's files", block(capped(foldersFirst, MAX_OUTLINE_LINES).join('\n')));
}
