import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Home } from '../../infra/home';
import { ensureServers, type Servers, stackPids } from '../../infra/stack';
import { builtFile } from '../../infra/stack/build';
import { Daemon } from '../../infra/stack/daemon';
import { identify, stopProcess } from '../../infra/stack/processes';
import { withoutRealHosts } from './providers/no-network';

type Variables = Record<string, string | undefined>;

export interface CliOptions {
  /** Added to the home's environment. */
  env?: Variables;
  cwd?: string;
  input?: string;
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface TestHome {
  home: Home;
  /** Selects this home, and holds no real key and nothing that selects other servers. */
  env: Variables;
  /** Runs the built CLI to its end. */
  septet(args: string[], options?: CliOptions): Promise<CliResult>;
  /** Starts the built CLI. `stop` ends it, if it still runs. */
  spawn(args: string[], options?: CliOptions): ChildProcessWithoutNullStreams;
  pids(): ReturnType<typeof stackPids>;
  /** SIGKILLs a process of this home, and returns when it is gone. A living worker restarts servers within 3 s. */
  kill(name: 'temporal' | 'postgres' | 'worker'): Promise<void>;
  /** Runs `septet down` and removes the home. */
  stop(): Promise<void>;
}

export interface TestStack extends TestHome {
  servers: Servers;
}

const NOT_INHERITED = /^(TEMPORAL|SEPTET|OPENAI|ANTHROPIC)_|(KEY|TOKEN|SECRET|PASSWORD)$/i;

/** A temporary home in which nothing runs yet. `name` is the path to it within `parent`. */
export function createHome({
  parent = realpathSync(mkdtempSync(join(tmpdir(), 'septet-'))),
  name = 'home',
  env: extra,
}: { parent?: string; name?: string; env?: Variables } = {}): TestHome {
  const home = new Home(join(parent, name));
  const inherited = Object.entries(process.env).filter(([variable]) => !NOT_INHERITED.test(variable));
  const env = { ...Object.fromEntries(inherited), SEPTET_HOME: home.dir, SEPTET_TRUST_LOCAL_USERS: 'true', ...extra };
  const children: ChildProcessWithoutNullStreams[] = [];

  const start: TestHome['spawn'] = (args, options = {}) => {
    const child = spawn(process.execPath, [builtFile('client/cli/main.js'), ...args], {
      cwd: options.cwd ?? parent,
      env: withoutRealHosts({ ...env, ...options.env }),
    });
    children.push(child);
    return child;
  };
  const septet: TestHome['septet'] = async (args, options) => {
    const child = start(args, options);
    child.stdin.on('error', () => undefined).end(options?.input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    return { code, stdout, stderr };
  };
  return {
    home,
    env,
    septet,
    spawn: start,
    pids: () => stackPids(home),
    async kill(daemon) {
      const pid = stackPids(home)[daemon];
      if (pid === undefined) throw new Error(`No ${daemon} is running in ${home.dir}.`);
      // Temporal's ports are its forwarder's, which would hold them a moment longer.
      const { companion } = new Daemon(home, daemon).running() ?? {};
      for (const id of [identify(pid), companion]) if (id) await stopProcess(id, 'SIGKILL', 0);
    },
    async stop() {
      for (const child of children) child.kill('SIGKILL');
      if (existsSync(home.dir)) {
        const { code, stderr } = await septet(['down']);
        if (code !== 0) throw new Error(`septet down failed: ${stderr}`);
      }
      rmSync(parent, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

/** A temporary home with a real Temporal and a real Postgres. The first command that needs a worker starts one. */
export async function startStack(options?: Parameters<typeof createHome>[0]): Promise<TestStack> {
  const created = createHome(options);
  try {
    return { ...created, servers: await ensureServers(created) };
  } catch (error) {
    await created.stop();
    throw error;
  }
}
