import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, UsageError } from '../../../domain/errors';
import { digest } from '../../../infra/hash';
import type { Home } from '../../../infra/home';
import { freePort, LOOPBACK } from '../../../infra/stack/ports';
import { postgresBinaries } from '../../../infra/stack/programs';
import { buildFolder } from '../files';
import type { Service } from './types';

const USER = 'septet';
const DATABASE = 'septet_test';

/**
 * Postgres refuses root. For a script that works in the folder $PG_HOME, this sets $as to the words that run a program
 * as somebody else, and $at to the folder as that account reaches it: without user namespaces, only by a descriptor.
 */
const LEAVE_ROOT = `
as= at=$PG_HOME
if [ "$(id -u)" = 0 ]; then
  as='unshare --user --map-user=65534 --map-group=65534'
  if ! $as true 2>/dev/null; then
    chown -R 65534:65534 "$PG_HOME"
    exec 3<"$PG_HOME"
    as='setpriv --reuid=65534 --regid=65534 --clear-groups' at=/proc/self/fd/3
  fi
fi
cd /`;

const MAKE_TEMPLATE = `
set -e
${LEAVE_ROOT}
$as "$PG_BIN/initdb" --pgdata="$at/data" --username=${USER} --encoding=UTF8 --locale=C --no-sync --wal-segsize=1
echo 'CREATE DATABASE ${DATABASE}' | $as "$PG_BIN/postgres" --single -F -D "$at/data" -c exit_on_error=on postgres
echo 'host all all ${LOOPBACK}/32 scram-sha-256' > "$PG_HOME/data/pg_hba.conf"
chown -R "$(id -u):$(id -g)" "$PG_HOME"`;

const SERVE = `
set -e
rm -rf "$PG_HOME"
mkdir -m 700 "$PG_HOME"
cp -Rp "$PG_TEMPLATE/data" "$PG_HOME/data"
${LEAVE_ROOT}
echo "ALTER ROLE ${USER} PASSWORD '$PG_PASSWORD'" |
  $as "$PG_BIN/postgres" --single -F -D "$at/data" -c exit_on_error=on -c password_encryption=scram-sha-256 postgres
exec $as "$PG_BIN/postgres" -F -D "$at/data" -h ${LOOPBACK} -p "$PG_PORT" -k '' \\
  -c shared_buffers=32MB -c full_page_writes=off -c dynamic_shared_memory_type=mmap`;

/** One workspace's database. It has its own password, since without a network namespace anybody can reach its port. */
interface Database {
  binaries: string;
  template: string;
  port: number;
  password: string;
}

export const postgres: Service<Database> = {
  title: 'Postgres',
  ready: 'ready to accept connections',
  async plan(home, env) {
    const binaries = await postgresBinaries({ home, env: { ...process.env, ...env } }).catch((error: unknown) => {
      throw new UsageError(`services: [postgres] needs Postgres installed on this host. ${messageOf(error)}`);
    });
    const template = await templateFor(binaries, home);
    return { binaries, template, port: await freePort(), password: randomBytes(16).toString('hex') };
  },
  variables: ({ port, password }) => ({
    DATABASE_URL: `postgresql://${USER}:${password}@${LOOPBACK}:${port}/${DATABASE}?sslmode=disable`,
  }),
  // Its libraries and shared files lie beside its programs.
  paths: ({ binaries, template }) => [dirname(binaries), template],
  job: ({ binaries, template, port, password }, dataDir) => ({
    command: SERVE,
    env: {
      PG_BIN: binaries,
      PG_TEMPLATE: template,
      PG_HOME: dataDir,
      PG_PORT: String(port),
      PG_PASSWORD: password,
      LC_ALL: 'C',
    },
  }),
};

/** Copying a data folder takes a fraction of the time that making one does. */
async function templateFor(binaries: string, home: Home): Promise<string> {
  const installation = `${binaries} ${statSync(join(binaries, 'postgres')).mtimeMs} ${MAKE_TEMPLATE}`;
  const template = join(home.cacheDir, 'postgres', digest(installation, 16));
  if (existsSync(template)) return template;
  await buildFolder(template, async (draft) => {
    const env = { PATH: process.env.PATH, PG_BIN: binaries, PG_HOME: draft, LC_ALL: 'C' };
    await promisify(execFile)('bash', ['-c', MAKE_TEMPLATE], { env }).catch((error: { stderr?: string }) => {
      throw new UsageError(`Could not create a database with ${binaries}/initdb:\n${error.stderr || messageOf(error)}`);
    });
  });
  return template;
}
