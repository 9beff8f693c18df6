export type { StackOptions } from './daemon';
export { ensureDatabase, withoutPassword } from './database';
export { postgresBinaries } from './programs';
export { ensureServers } from './servers';
export { stackPids, stopStack } from './stop';
export type { Servers } from './types';
export { ensureWorker } from './worker';
