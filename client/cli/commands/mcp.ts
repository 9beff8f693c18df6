import { loadConfig } from '../../../infra/config';
import { Home } from '../../../infra/home';
import { serveJobs } from '../../../lib/tools/mcp-server';
import type { Invocation } from '../invocation';

export async function run(call: Invocation): Promise<number> {
  const home = new Home();
  const config = loadConfig({ file: call.config, home, env: process.env });
  await serveJobs({ dir: process.cwd(), home, config, env: process.env });
  return 0;
}
