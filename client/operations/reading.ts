import { checkedFilter, type RunFilter } from '../../domain/run/filter';
import { STATUSES } from '../../domain/run/run-view';
import { isGitUrl, withoutCredentials } from '../../infra/git';
import { ensureServers } from '../../infra/stack/servers';
import { readImage } from '../../infra/store/images';
import { runUrl } from '../../infra/temporal';
import { endOfLog, readLogs } from '../logs';
import { reportOf } from '../report/report';
import { diffOf, latestRun, revive, statusOf } from '../runs';
import type { ListOptions, LogOptions } from '../types';
import { operation, type Fields, type OnRun, type Zod } from './operation';

function filterFields(z: Zod): Fields<RunFilter> {
  const text = z.string().optional();
  return {
    status: z.array(z.enum(STATUSES)).optional(),
    owner: text,
    mine: z.boolean().optional(),
    repository: text,
    since: text,
  };
}

export const READING = {
  list: operation({
    route: 'GET /runs',
    who: 'member',
    fields: (z) => ({ ...filterFields(z), all: z.boolean().optional() }),
    async perform(connections, { all, ...given }: ListOptions) {
      const filter = checkedFilter(given, connections.actor);
      await revive(connections);
      return connections.read((store) => store.runs.list({ ...filter, all }));
    },
  }),

  spend: operation({
    route: 'GET /spend',
    who: 'member',
    fields: filterFields,
    async perform(connections, given: RunFilter) {
      const filter = checkedFilter(given, connections.actor);
      return connections.read((store) => store.runs.spend(filter));
    },
  }),

  latest: operation({
    route: 'GET /latest',
    who: 'member',
    fields: (z) => ({ repos: z.array(z.string()).default([]) }),
    perform: (connections, { repos }: { repos: string[] }) => latestRun(connections, repos),
    // A server has no use for the name of a folder here, nor for a login in a remote's URL.
    fromAfar: ({ repos }, send) => send({ repos: repos.filter(isGitUrl).map(withoutCredentials) }),
  }),

  status: operation({
    route: 'GET /runs/:run',
    who: 'member',
    fields: () => ({}),
    perform: (connections, { run }: OnRun) => statusOf(connections, run),
  }),

  diff: operation({
    route: 'GET /runs/:run/diff',
    who: 'member',
    fields: () => ({}),
    async perform(connections, { run }: OnRun) {
      await revive(connections);
      return { diff: await connections.read((store) => diffOf(store, run)) };
    },
  }),

  report: operation({
    route: 'GET /runs/:run/report',
    who: 'member',
    fields: () => ({}),
    perform: async (connections, { run }: OnRun) => ({ markdown: reportOf(await statusOf(connections, run)) }),
  }),

  image: operation({
    route: 'GET /runs/:run/images/:id',
    who: 'member',
    fields: (z) => ({ id: z.string() }),
    sends: 'image',
    perform: (connections, { run, id }: OnRun<{ id: string }>) =>
      connections.read((store) => readImage(store.blobs, run, id)),
  }),

  logs: operation({
    route: 'GET /runs/:run/logs/all',
    who: 'member',
    fields: (z) => ({
      seat: z.string().optional(),
      jobs: z.boolean().optional(),
      commit: z.string().optional(),
      follow: z.boolean().optional(),
    }),
    sends: 'lines',
    async perform(connections, { run, ...options }: OnRun<LogOptions>) {
      await revive(connections);
      return readLogs(connections.following(), run, options);
    },
  }),

  endOfLog: operation({
    route: 'GET /runs/:run/logs',
    who: 'member',
    fields: (z) => ({ seat: z.string().optional(), jobs: z.boolean().optional(), commit: z.string().optional() }),
    perform: (connections, { run, ...options }: OnRun<Omit<LogOptions, 'follow'>>) =>
      endOfLog(readLogs(connections.following(), run, options)),
  }),

  temporalUrl: operation({
    route: 'GET /runs/:run/temporal',
    who: 'member',
    fields: () => ({}),
    sends: 'redirect',
    perform: async (connections, { run }: OnRun) => runUrl(await ensureServers(connections), run),
  }),
};
