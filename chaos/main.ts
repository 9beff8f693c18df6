// npm run chaos: see README.md beside this file.
import { existsSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../domain/errors';
import { builtFile } from '../infra/stack/build';
import { runCampaign } from './campaign';
import { withOwnMounts } from './disk';
import { SABOTAGE } from './sabotage';
import { KINDS } from './schedule';

const atLeast = (least: number) => (text: string) => {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number of ${least} or more.`);
};

async function main(): Promise<number> {
  const { json, faults, ...options } = new Command('npm run chaos --')
    .description('Drives whole runs on a stack of its own, injects seeded faults, and checks that nothing was lost.')
    .option('--runs <n>', 'how many runs get faults', atLeast(1), 8)
    .option('--seed <n>', 'chooses the faults and their moments', atLeast(0), 1)
    .option('--parallel <n>', 'how many runs go at once', atLeast(1), 6)
    .addOption(new Option('--faults <kinds...>', 'only these kinds').choices(KINDS))
    .addOption(new Option('--sabotage <part>', 'take this out of a copy of the build').choices(Object.keys(SABOTAGE)))
    .option('--json', 'print the result as JSON')
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .parse()
    .opts<any>();
  if (process.platform !== 'linux') throw new Error('The chaos harness reads /proc, so it needs Linux.');
  if (!existsSync(builtFile('build-id'))) throw new Error('Septet is not built. Run npm run build first.');

  const kinds = KINDS.filter((kind) => faults?.includes(kind) ?? true);
  const code = kinds.includes('fill-disk') ? await withOwnMounts() : undefined;
  if (code !== undefined) return code;

  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => stop.abort(new Error('Interrupted.')));
  const report = await runCampaign({ ...options, kinds, signal: stop.signal, progress: console.error });
  if (json) console.log(JSON.stringify(report));
  else {
    const { runs, delivered, violations } = report;
    for (const { run, check, detail } of violations) console.log(`${run ? `Run ${run}, ` : ''}${check}: ${detail}`);
    console.log(`${runs} runs, ${report.faults} faults, ${delivered} delivered, ${violations.length} violations`);
  }
  return report.violations.length > 0 ? 1 : 0;
}

void main()
  .catch((error: unknown) => (console.error(messageOf(error)), 2))
  .then((code) => process.stdout.write('', () => process.exit(code)));
