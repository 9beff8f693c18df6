import { namedVariables } from '../../../domain/variables';
import { loadConfig } from '../../../infra/config';
import { Home } from '../../../infra/home';
import { ensureServers, ensureWorker, stackPids, withoutPassword } from '../../../infra/stack';
import type { Invocation } from '../invocation';
import { print, printJson, progress } from '../output';

export async function run(call: Invocation): Promise<number> {
  const stack = { home: new Home(), env: process.env, progress };
  const config = loadConfig({ ...stack, file: call.config });
  const servers = await ensureServers(stack);
  const worker = await ensureWorker({ ...stack, configFile: call.config, variables: namedVariables(config) });

  const { address, namespace, uiUrl } = servers.temporal;
  const databaseUrl = withoutPassword(servers.databaseUrl);
  if (call.json) {
    printJson({
      home: stack.home.dir,
      temporal: { address, namespace, uiUrl },
      postgres: { url: databaseUrl },
      worker: { url: worker.url },
      pids: stackPids(stack.home),
    });
  } else {
    print([
      `Temporal     ${address} (namespace ${namespace})`,
      ...(uiUrl ? [`Temporal UI  ${uiUrl}`] : []),
      `Postgres     ${databaseUrl}`,
      `Worker       ${worker.url}/health (pid ${worker.pid})`,
      `Home         ${stack.home.dir}`,
    ]);
  }
  return 0;
}
