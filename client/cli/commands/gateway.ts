import { z } from 'zod';
import { UsageError } from '../../../domain/errors';
import { missingKey } from '../../../domain/models/providers';
import { loadConfig } from '../../../infra/config';
import { Home } from '../../../infra/home';
import { serveGateway } from '../../../lib/gateway/endpoint/listen';
import { printable } from '../../wording';
import type { Invocation } from '../invocation';
import { print, printJson, progress } from '../output';

const Port = z.string().regex(/^\d+$/).transform(Number).pipe(z.number().max(65_535));

export async function run(call: Invocation): Promise<number> {
  const { env } = process;
  const port = Port.safeParse(call.options.port).data;
  if (port === undefined) throw new UsageError('--port takes a number up to 65535; 0 picks a free port.');
  const host = String(call.options.host);
  // Node would take an empty address for every address.
  if (!host) throw new UsageError('--host takes an address, such as 127.0.0.1.');
  const token = env.SEPTET_GATEWAY_TOKEN?.trim() ?? '';
  if (!/^[ -~]+$/.test(token)) {
    throw new UsageError('Set SEPTET_GATEWAY_TOKEN to a secret in plain ASCII. Clients send it as their API key.');
  }
  const home = new Home();
  const config = loadConfig({ file: call.config, home, env });
  const models = Object.keys(config.models);
  if (models.length === 0) {
    throw new UsageError(
      "There is no model to serve. Set a provider's key, or add one under models in the configuration.",
    );
  }
  for (const name of models) {
    const variable = missingKey(name, config, env);
    if (variable) progress(`${name} cannot answer until ${variable} is set.`);
  }

  const stopped = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
  const { url, close } = await serveGateway({ config, env, home, token, host, port, log: progress });
  if (call.json) printJson({ url, models });
  else print([printable(`Serving ${models.join(', ')} at ${url}`)]);
  await stopped;
  await close();
  return 0;
}
