import { workflowQueue } from '../../../domain/questions/signals';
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

  const { address, namespace, uiUrl, credentials, open } = servers.temporal;
  // A selected server's variables tell the CLI as much as they tell Septet.
  const cli = credentials ? undefined : `temporal workflow list --address ${address}`;
  const taskQueue = workflowQueue(stack.home.id, config.fleet);
  const databaseUrl = withoutPassword(servers.databaseUrl);
  if (call.json) {
    printJson({
      home: stack.home.dir,
      temporal: { address, namespace, taskQueue, uiUrl, cli, open },
      postgres: { url: databaseUrl },
      worker: { url: worker.url },
      pids: stackPids(stack.home),
    });
  } else {
    const access = open ? 'any user of this machine; septet doctor says why' : 'only your Unix user, who needs no key';
    print([
      `Temporal     ${address} (namespace ${namespace}, task queue ${taskQueue})`,
      ...(uiUrl ? [`Temporal UI  ${uiUrl}`] : []),
      ...(cli ? [`Temporal CLI ${cli}`, `Access       ${access}`] : []),
      `Postgres     ${databaseUrl}`,
      `Worker       ${worker.url}/health (pid ${worker.pid})`,
      `Home         ${stack.home.dir}`,
    ]);
  }
  return 0;
}
