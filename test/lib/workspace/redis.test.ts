import { needs } from '../../support/needs';
import { repoWith, shell, areaOf, workspaceOf } from './fixture';

const CLI = 'redis-cli --no-auth-warning -u "$REDIS_URL"';

needs('redis-server', 'bwrap').test.each(['required', 'off'])(
  'each workspace has an empty Redis of its own, which outlives a worker (sandbox: %s)',
  async (mode) => {
    const area = await areaOf(repoWith({ 'a.txt': 'a' }).dir, { sandbox: { mode } });
    const open = (name: string, epoch = 1) => workspaceOf(area, { name, commands: { services: ['redis'] }, epoch });
    const [first, second] = await Promise.all([open('first'), open('second')]);
    expect(await shell(first, `${CLI} incr visits`)).toBe('1');
    expect(await shell(second, `${CLI} dbsize; redis-cli -u "redis://\${REDIS_URL#*@}" dbsize`)).toMatch(
      /^0\n.*NOAUTH/,
    );

    first.detach();
    const retry = await open('first', 2);
    expect(await shell(retry, `${CLI} incr visits`)).toBe('2');
    await retry.stop();
    expect(await shell(retry, `${CLI} dbsize; git status --short`)).toBe('0');
  },
);
