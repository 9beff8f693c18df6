import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon, type DaemonRecord, serverEnv, type StackOptions } from './daemon';
import { freePort, isListening, LOOPBACK } from './ports';
import { temporalProgram } from './programs';
import { ensureServer } from './server';
import type { TemporalServer } from './types';

/** With the write-ahead log, these take an empty activity from about 100 ms to under 20. */
const DYNAMIC_CONFIG = ['history.transferProcessorMaxPollRPS=1000', 'system.enableActivityEagerExecution=true'];

interface Details {
  port: number;
  uiPort: number;
}

/** The home's own development server, which is running when this returns. */
export async function ensurePrivateTemporal(options: StackOptions): Promise<TemporalServer> {
  const daemon = new Daemon<Details>(options.home, 'temporal');
  const { port, uiPort } = await ensureServer({
    daemon,
    launch: () => launch(daemon, options),
    // The banner comes from this very process, so a stranger on the port is not taken for it.
    isReady: async (record) => daemon.log().includes(`:${record.uiPort}\n`) && isListening(record.uiPort),
  });
  return { address: `${LOOPBACK}:${port}`, namespace: 'default', uiUrl: `http://${LOOPBACK}:${uiPort}` };
}

async function launch(daemon: Daemon<Details>, options: StackOptions): Promise<DaemonRecord<Details>> {
  const program = await temporalProgram(options);
  options.progress?.('Starting Temporal');
  const last = daemon.last();
  const [port, uiPort] = await Promise.all([freePort(last?.port), freePort(last?.uiPort)]);
  mkdirSync(daemon.dir, { recursive: true, mode: 0o700 });
  const command = [
    ...[program, 'server', 'start-dev', '--ip', LOOPBACK, '--port', `${port}`, '--ui-port', `${uiPort}`],
    ...['--db-filename', join(daemon.dir, 'temporal.db'), '--sqlite-pragma', 'journal_mode=WAL'],
    ...DYNAMIC_CONFIG.flatMap((setting) => ['--dynamic-config-value', setting]),
  ];
  return daemon.launch({ command, env: serverEnv(options.env) }, { port, uiPort });
}
