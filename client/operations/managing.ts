import { UsageError } from '../../domain/errors';
import { checkedPerson, type Caller } from '../../domain/serving/member';
import type { NewPerson } from '../types';
import { operation, type OnRun } from './operation';

export const MANAGING = {
  remove: operation({
    route: 'POST /runs/:run/remove',
    who: 'owner',
    fields: () => ({}),
    async perform(connections, { run }: OnRun) {
      const { forgetRun } = await import('../../activities/run/forget');
      const { home, env } = connections;
      const store = await connections.store();
      return forgetRun({ store, home, env, withTemporal: (work) => connections.withTemporal(work) }, run);
    },
  }),

  me: operation({
    route: 'GET /me',
    who: 'member',
    fields: () => ({}),
    perform: async ({ member, actor }, _: object): Promise<Caller> =>
      member ? { ...member.person, repos: [...member.repos] } : { name: actor, admin: true },
  }),

  people: operation({
    route: 'GET /people',
    who: 'admin',
    fields: () => ({}),
    perform: (connections, _: object) => connections.read((store) => store.people.list()),
  }),

  addPerson: operation({
    route: 'POST /people',
    who: 'admin',
    fields: (z) => ({ name: z.string(), email: z.string().optional(), admin: z.boolean().optional() }),
    sends: 'created',
    async perform(connections, given: NewPerson) {
      const person = checkedPerson(given);
      return (await connections.store()).people.add(person);
    },
  }),

  revoke: operation({
    route: 'POST /people/revoke',
    who: 'admin',
    fields: (z) => ({ name: z.string() }),
    async perform(connections, given: { name: string }) {
      const { name } = checkedPerson(given);
      if (await (await connections.store()).people.remove(name)) return { name };
      throw new UsageError(`Nobody is called ${name}. See septet people.`);
    },
  }),
};
