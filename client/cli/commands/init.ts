import { constants, copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { type Config, type Env, Independence } from '../../../domain/config';
import { messageOf, UsageError } from '../../../domain/errors';
import { defaultModels, resolveModel } from '../../../domain/models/providers';
import { possibleLevels, startingConfig } from '../../../domain/models/starting-config';
import { formTeam, WEAKER_LEVELS } from '../../../domain/models/team';
import { withNewestModels } from '../../../infra/config';
import { askGit } from '../../../infra/git';
import { Home } from '../../../infra/home';
import { count, oneLine } from '../../wording';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson } from '../output';
import { configText, type DetectedGate } from '../setup/config-text';
import { detectGate } from '../setup/detect-gate';
import { readLists } from '../setup/model-check';
import { teamTable } from '../setup/team-table';
import { hang } from '../terminal/layout';

export async function run(call: Invocation): Promise<number> {
  const [home, env, force] = [new Home(), process.env, call.options.force === true];
  const file = resolve(call.config ?? home.configFile);
  if (existsSync(file) && !force) {
    throw new UsageError(
      `${file} exists already. Check it with septet doctor, or replace it with septet init --force.`,
    );
  }
  const config = startingConfig(await chooseLevel(call, env), env);
  const team = formTeam(config, env);
  const { gate, gateLines } = await findGate(config, env, home);
  const backup = save(file, configText(config, gate), force);
  await readLists(config, env, home);
  const today = withNewestModels(config, home);

  if (call.json) {
    const { independence } = config;
    const ids = Object.entries(today.models).map(([name, it]) => [
      name,
      { ...it, model: resolveModel(name, today).model },
    ]);
    const models = Object.fromEntries(ids);
    printJson({ file, backup, independence, models, seats: team.seats, warnings: team.warnings, gate });
    return 0;
  }
  const { colours, width } = lookOf();
  const [heading = '', ...seats] = teamTable(team, today);
  const lines = [
    ...team.warnings.map((warning) => colours.yellow(warning)),
    ...gateLines,
    '',
    `Wrote ${oneLine(file)}.${backup ? ` The earlier file is now ${oneLine(backup)}.` : ''}`,
    `Next: septet doctor, then septet run "your task"${call.config ? ', each with the same --config' : ''}.`,
  ];
  print([colours.bold(heading), ...seats, '', ...lines.flatMap((line) => hang('', line, width))]);
  return 0;
}

/** A weaker level is only ever the person's own choice. */
async function chooseLevel({ options, json }: Invocation, env: Env): Promise<Independence> {
  const chosen = Independence.optional().safeParse(options.independence);
  if (!chosen.success) throw new UsageError(`--independence must be one of ${Independence.options.join(', ')}.`);
  const possible = possibleLevels(env);
  if (chosen.data || possible.length === 0 || possible.includes('lab')) return chosen.data ?? 'lab';

  const labs = Object.keys(defaultModels(env));
  const explanation = [
    `Your keys reach ${count(labs.length, 'lab')} (${labs.join(', ')}). It takes 3 for no lab to judge its own work.`,
    'Set OPENROUTER_API_KEY, which reaches every lab, or the keys of more labs. Or choose a weaker level:',
    ...Object.entries(WEAKER_LEVELS)
      .filter(([level]) => possible.includes(level as Independence))
      .map(([level, meaning]) => `  ${level.padEnd(5)}  ${meaning}`),
  ];
  const again = `Nothing was written. To choose, run septet init --independence ${possible[0]}.`;
  if (json || !process.stdin.isTTY) throw new UsageError([...explanation, again].join('\n'));
  print(explanation, process.stderr);
  const level = await ask(possible);
  if (!level) throw new UsageError(again);
  return level;
}

/** Nothing, if the person gives up. */
async function ask(levels: Independence[]): Promise<Independence | undefined> {
  const prompt = `Level (${levels.join(' or ')}; Enter to stop): `;
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt });
  try {
    terminal.prompt();
    for await (const line of terminal) {
      const level = levels.find((it) => it === line.trim().toLowerCase());
      if (level || !line.trim()) return level;
      terminal.prompt();
    }
    return undefined;
  } finally {
    terminal.close();
  }
}

/** The gate is only shown, so a folder in which none can be found is no reason to stop. */
async function findGate(config: Config, env: Env, home: Home): Promise<{ gate?: DetectedGate; gateLines: string[] }> {
  try {
    if (!(await askGit(['rev-parse', '--git-dir']))) return { gateLines: ['The gate is detected when a run starts.'] };
    const { repo, commands: detected } = await detectGate('.', { config, env, home });
    const gate = { repo, commands: detected };
    const commands = Object.entries(gate.commands).map(
      ([key, value]) => `  ${key.padEnd(5)}  ${oneLine(String(value))}`,
    );
    const none = `No test command was found in ${oneLine(gate.repo)}, so the Architect will propose one.`;
    return { gate, gateLines: gate.commands.test ? [`The gate in ${oneLine(gate.repo)}:`, ...commands] : [none] };
  } catch (error) {
    return { gateLines: [`No gate was detected: ${oneLine(messageOf(error))}`] };
  }
}

/** Returns where the earlier file was kept, if there was one. */
function save(file: string, text: string, force: boolean): string | undefined {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const backup = force && existsSync(file) ? freeBackupName(file) : undefined;
    if (backup) copyFileSync(file, backup, constants.COPYFILE_EXCL);
    writeFileSync(file, text, { flag: backup ? 'w' : 'wx', mode: 0o600 });
    return backup;
  } catch (error) {
    throw new UsageError(
      `Cannot write ${file}: ${messageOf(error)}. Choose another place with --config or SEPTET_HOME.`,
    );
  }
}

function freeBackupName(file: string): string {
  let number = 1;
  while (existsSync(`${file}.${number}.bak`)) number += 1;
  return `${file}.${number}.bak`;
}
