import { UsageError } from '../../../domain/errors';
import type { NewPerson } from '../../types';
import { oneLine } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { print, printJson, progress } from '../output';
import { columns } from '../terminal/layout';

export function run(call: Invocation): Promise<number> {
  const [action = 'list', name] = call.args;
  const show = (value: unknown, lines: string[]): number => {
    if (call.json) printJson(value);
    else print(lines);
    return 0;
  };
  return withSeptet(call, async (septet) => {
    if (action === 'add' && name) {
      const person = await septet.addPerson({ ...(call.options as Omit<NewPerson, 'name'>), name });
      progress(`This is SEPTET_TOKEN for ${person.name}. It replaces any earlier one, and cannot be shown again.`);
      return show(person, [person.token]);
    }
    if (action === 'revoke' && name) {
      const revoked = await septet.revoke(name);
      return show(revoked, [`${revoked.name} can no longer use the server. Their runs go on, for an admin to answer.`]);
    }
    if (action !== 'list' || name) throw new UsageError('Give septet people, people add NAME or people revoke NAME.');
    const people = await septet.people();
    const rows = people.map(({ name, admin, email = '' }) => [name, admin ? 'admin' : 'member', email].map(oneLine));
    return show(people, rows.length > 0 ? columns(rows) : ['Nobody yet. Make a token with septet people add NAME.']);
  });
}
