// pi, the fastest agent that was tried. It needs Node 22, and is installed in a cache, apart from the project.
import { type ChildProcess, spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { Home } from '../../infra/home';
import { install } from '../../infra/stack/install';
import { which } from '../../test/support/needs';

const PI = '@earendil-works/pi-coding-agent@1.10.0';

export type StartAgent = (baseUrl: string, dir: string) => ChildProcess;

export async function installPi(): Promise<StartAgent> {
  const home = new Home(join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'septet-bench'));
  const PATH = [await node22(home), process.env.PATH].join(delimiter);
  const npm = {
    title: PI,
    folder: 'pi-1.10.0',
    bin: 'node_modules/.bin',
    installer: 'npm',
    args: (dir: string) => ['install', '--ignore-scripts', '--prefix', dir, PI],
  };
  const bin = await install({ home, env: { ...process.env, PATH }, progress: console.error }, [npm], 'pi is missing.');

  return (baseUrl, dir) => {
    const mock = { baseUrl, api: 'openai-completions', apiKey: 'none', models: [{ id: 'instant' }] };
    writeFileSync(join(dir, 'models.json'), JSON.stringify({ providers: { mock } }));
    return spawn(join(bin, 'pi'), ['-p', '--provider', 'mock', '--model', 'instant', 'Run the commands.'], {
      cwd: dir,
      env: { PATH, HOME: dir, PI_OFFLINE: '1', PI_CODING_AGENT_DIR: dir },
      stdio: ['ignore', 'ignore', 'inherit'],
      detached: true,
    });
  };
}

/** The folder of a Node that pi accepts. */
async function node22(home: Home): Promise<string> {
  if (process.versions.node.localeCompare('22.19', 'en', { numeric: true }) >= 0) return dirname(process.execPath);
  const conda = {
    title: 'Node 22 from conda-forge',
    folder: 'node-22',
    bin: 'bin',
    installer: ['micromamba', 'mamba', 'conda'].map(which).find(Boolean),
    args: (dir: string) => [
      'create',
      '-qy',
      '-p',
      dir,
      '--override-channels',
      '-c',
      'conda-forge',
      'nodejs>=22.19,<23',
    ],
  };
  const advice = 'pi needs Node 22.19 or later. Run the benchmark with that, or put micromamba on the PATH.';
  return install({ home, env: process.env, progress: console.error }, [conda], advice);
}
