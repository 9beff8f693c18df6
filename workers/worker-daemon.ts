// The process that `ensureWorker` leaves in the background.
import { Home } from '../infra/home';
import { runWorker } from './worker';
import { log } from './worker-log';

const [homeDir, configFile] = process.argv.slice(2);

process.on('uncaughtException', (error) => {
  log.error(error.message, { error: error.name === 'UsageError' ? undefined : error });
  process.exit(1);
});

void runWorker({ home: new Home(homeDir), env: process.env, configFile: configFile || undefined });
