// The process that `ensureWorker` leaves in the background.
import { Home } from '../infra/home';
import { Guard } from './guard';
import { log } from './log';
import { fleetConfigOf, runWorker } from './worker';

const [homeDir, configFile] = process.argv.slice(2);

function fail(error: Error): never {
  log.error(error.message, { error: error.name === 'UsageError' ? undefined : error });
  process.exit(1);
}

process.on('uncaughtException', fail);
// Work that one attempt abandoned must not cost every run its requests in flight.
process.on('unhandledRejection', (error) => log.error('Work that nobody waited for has failed', { error }));

const options = { home: new Home(homeDir), env: process.env, configFile: configFile || undefined };
const guard = new Guard({ homeDir: options.home.dir, configFile: options.configFile });
// The worker's file stands in for a run that has none on this host. A fleet needs that; otherwise the file of
// whichever command came first, the demo's for one, would apply to later runs.
runWorker(fleetConfigOf(options) ? options : { ...options, configFile: undefined }, guard).catch(fail);
