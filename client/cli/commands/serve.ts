import { once } from 'node:events';
import { UsageError } from '../../../domain/errors';
import { formTeam } from '../../../domain/models/team';
import { Connections } from '../../connections';
import { listen } from '../../web/app';
import { sharedApp } from '../../web/shared';
import type { Invocation } from '../invocation';
import { print, printJson, progress } from '../output';
import { portOf } from '../port';
import { migrate } from './migrate';

const LOOPBACK = '127.0.0.1';

export async function run(call: Invocation): Promise<number> {
  const { host = LOOPBACK, port: written } = call.options as { host?: string; port?: string };
  const port = portOf(written);
  const options = { config: call.config, progress };
  const loaded = await new Connections(options).loadConfig(call.config);
  const { serve, fleet } = loaded.config;
  if (serve.repos.length === 0) {
    throw new UsageError(
      'List the repositories that people may name, as git URLs under serve.repos in the configuration.',
    );
  }
  if (host !== LOOPBACK && !serve.url) {
    throw new UsageError(
      'Tokens must not cross a network unencrypted. Put TLS in front, and its address in serve.url.',
    );
  }
  formTeam(loaded.config, process.env);

  const connections = new Connections(options, { hostsRuns: !fleet });
  try {
    await migrate(connections);
    await connections.ensureStack({ ...loaded, file: connections.configFile });
    const people = await connections.read((store) => store.people.list());
    const server = await listen(sharedApp(connections, serve), { host, port });
    const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    const listening = `http://${host.includes(':') ? `[${host}]` : host}:${server.port}`;
    if (call.json) printJson({ url: serve.url ?? listening, listening });
    else print([`Serving ${serve.url ? `${serve.url} from ` : ''}${listening}`]);
    if (people.length === 0) progress('Nobody has a token yet. On this machine, run septet people add NAME --admin.');
    await stopped;
    await server.close();
    return 0;
  } finally {
    await connections.close();
  }
}
