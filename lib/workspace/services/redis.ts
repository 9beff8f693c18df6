import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { freePort, LOOPBACK } from '../../../infra/stack/ports';
import { redisProgram } from '../../../infra/stack/programs';
import { isWithin } from '../../sandbox/paths';
import type { Service } from './types';

/** The settings come on stdin, so that the password is in no list of processes. */
const SERVE = `
set -e
rm -rf "$REDIS_HOME"
mkdir -m 700 "$REDIS_HOME"
cd "$REDIS_HOME"
exec "$REDIS_PROGRAM" - <<SETTINGS
bind ${LOOPBACK}
port $REDIS_PORT
requirepass $REDIS_PASSWORD
save ""
SETTINGS`;

/** It has its own password, since without a network namespace anybody can reach its port. */
interface Server {
  program: string;
  paths: string[];
  port: number;
  password: string;
}

export const redis: Service<Server> = {
  title: 'Redis',
  ready: 'Ready to accept connections',
  async plan(home, env) {
    const program = await redisProgram({ home, env: { ...process.env, ...env } });
    // One on the PATH is among the toolchains already.
    const paths = isWithin(home.dir, program) ? [join(program, '../..')] : [];
    return { program, paths, port: await freePort(), password: randomBytes(16).toString('hex') };
  },
  variables: ({ port, password }) => ({ REDIS_URL: `redis://default:${password}@${LOOPBACK}:${port}/0` }),
  paths: ({ paths }) => paths,
  job: ({ program, port, password }, dataDir) => ({
    command: SERVE,
    env: { REDIS_PROGRAM: program, REDIS_HOME: dataDir, REDIS_PORT: String(port), REDIS_PASSWORD: password },
  }),
};
