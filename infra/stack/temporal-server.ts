import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon, type DaemonRecord, serverEnv, type StackOptions } from './daemon';
import { freePort, isListening, LOOPBACK } from './ports';
import { temporalProgram } from './programs';
import { ensureServer } from './server';
import type { TemporalServer } from './types';

/** With the write-ahead log, these take an empty activity from about 100 ms to under 20. */
const DYNAMIC_CONFIG = ['history.transferProcessorMaxPollRPS=1000', 'system.enableActivityEagerExecution=true'];

const DATABASE = 'temporal.db';

/** Present until the first start has ended well. The server cannot use, or mend, a database that it left half made. */
const UNFINISHED = 'unfinished';

interface Details {
  port: number;
  uiPort: number;
}

/** The home's own development server, which is running when this returns. */
export async function ensurePrivateTemporal(options: StackOptions): Promise<TemporalServer> {
  const daemon = new Daemon<Details>(options.home, 'temporal');
  const { port, uiPort } = await ensureServer(
    {
      daemon,
      launch: () => launch(daemon, options),
      async isReady(record) {
        // The banner comes from this very process, so a stranger on the port is not taken for it.
        const ready = daemon.log().includes(`:${record.uiPort}\n`) && (await isListening(record.uiPort));
        if (ready) rmSync(join(daemon.dir, UNFINISHED), { force: true });
        return ready;
      },
    },
    options,
  );
  return { address: `${LOOPBACK}:${port}`, namespace: 'default', uiUrl: `http://${LOOPBACK}:${uiPort}` };
}

async function launch(daemon: Daemon<Details>, options: StackOptions): Promise<DaemonRecord<Details>> {
  const program = await temporalProgram(options);
  options.progress?.('Starting Temporal');
  const last = daemon.last();
  const [port, uiPort] = await Promise.all([freePort(last?.port), freePort(last?.uiPort)]);
  if (existsSync(join(daemon.dir, UNFINISHED))) rmSync(daemon.dir, { recursive: true });
  mkdirSync(daemon.dir, { recursive: true, mode: 0o700 });
  if (!existsSync(join(daemon.dir, DATABASE))) writeFileSync(join(daemon.dir, UNFINISHED), '');
  const command = [
    ...[program, 'server', 'start-dev', '--ip', LOOPBACK, '--port', `${port}`, '--ui-port', `${uiPort}`],
    // By default it logs nothing, so a port that it lost would show only as a nil pointer.
    ...['--log-level', 'error'],
    // Relative, because the server reads the name as part of a URL, where a home's ? # or % would break it.
    ...['--db-filename', DATABASE, '--sqlite-pragma', 'journal_mode=WAL'],
    ...DYNAMIC_CONFIG.flatMap((setting) => ['--dynamic-config-value', setting]),
  ];
  return daemon.launch({ command, env: serverEnv(options.env), cwd: daemon.dir }, { port, uiPort });
}
