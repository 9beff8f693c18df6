import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { UsageError } from '../../../domain/errors';
import { hasEnded } from '../../../domain/run/run-view';
import { startRepository } from '../../../infra/git';
import { TRUST } from '../../../infra/stack/other-users';
import { Home } from '../../../infra/home';
import { isConfined } from '../../../lib/sandbox/sandbox';
import { withSeptet } from '../client';
import { exitCodeOf, follow } from '../follow';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson, progress } from '../output';
import { hang } from '../terminal/layout';

const SCRIPTED =
  'Only the models are scripted, and served over loopback HTTP. Temporal, Postgres, git and the gate are real.';

export async function run(call: Invocation): Promise<number> {
  const { yes = false, dir } = call.options as { yes?: boolean; dir?: string };
  const demo = await import('../../../demo');
  const repo = await createRepository(dir, demo.FILES);
  const stream = call.json ? process.stderr : process.stdout;
  const { width } = lookOf(stream);
  print(
    [...hang('', SCRIPTED, width), `Repository: ${repo}`, ...hang('Task: ', demo.TASK.replace('\n', ' '), width), ''],
    stream,
  );

  // Nothing here is private or costs money. A real run on the same servers asks for itself.
  process.env[TRUST] = 'true';
  // Its repository and its models are on this machine.
  delete process.env.SEPTET_URL;
  const models = await demo.serveModels();
  const settings = mkdtempSync(join(tmpdir(), 'septet-demo-config-'));
  const config = join(settings, 'config.yaml');
  // Its project and its models' commands are Septet's own, so it needs nobody's leave.
  const sandbox = { mode: (await isConfined('auto', { home: new Home(), progress })) ? 'auto' : 'off' };
  writeFileSync(config, JSON.stringify({ ...demo.configFor(models.baseUrl), sandbox }));
  try {
    return await withSeptet({ ...call, config }, async (septet) => {
      const { runId } = await septet.start({ task: demo.TASK, repo });
      let last = await follow(septet, runId, { json: call.json, approvePlan: yes, attached: true });
      if (!hasEnded(last.status)) {
        print(["The demo's models end with this command, so its run is cancelled."], stream);
        last = await septet.cancel(runId);
      }
      if (call.json) printJson({ ...last, models: 'scripted' });
      return exitCodeOf(last);
    });
  } finally {
    models.close();
    rmSync(settings, { recursive: true, force: true });
  }
}

async function createRepository(wanted: string | undefined, files: Record<string, string>): Promise<string> {
  const cwd = wanted === undefined ? mkdtempSync(join(tmpdir(), 'septet-demo-')) : resolve(wanted);
  if (existsSync(cwd) && (!statSync(cwd).isDirectory() || readdirSync(cwd).length > 0)) {
    throw new UsageError(`${cwd} is in use. Give --dir a new or empty folder.`);
  }
  mkdirSync(cwd, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  await startRepository(cwd, 'Read a duration');
  return cwd;
}
