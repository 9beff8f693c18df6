import { promises as dns } from 'node:dns';
import { askIfHosted, type OverLimit } from '../../../activities/seats/over-limit';
import { Config } from '../../../domain/config';

const ADDRESSES: Record<string, string> = { 'gpu.corp.test': '10.1.2.3', 'api.lab.test': '203.0.113.9' };
beforeEach(() => {
  const lookup = async (name: string) =>
    ADDRESSES[name] ? [{ address: ADDRESSES[name] }] : Promise.reject(new Error());
  jest.spyOn(dns, 'lookup').mockImplementation(lookup as never);
});
afterEach(() => jest.restoreAllMocks());

function questionFor(host: string, allowed: string[] = [], model = 'new'): Promise<OverLimit | void> {
  const file = { providers: { at: { baseUrl: `https://${host}/v1` } }, models: { coder: { provider: 'at', model } } };
  return askIfHosted('coder', Config.parse(file), allowed).then(
    () => undefined,
    (error: OverLimit) => error,
  );
}

test.each([
  ...['127.0.0.1:8080', 'localhost', '[::1]', '0.0.0.0', '192.168.1.5', '172.20.0.2', '[fd00::1]', '100.100.1.1'],
  ...['[::ffff:10.0.0.1]', 'ollama:11434', 'host.docker.internal', 'gpu.corp.test'],
])('%s is local, and needs no price', async (host) => {
  expect(await questionFor(host)).toBeUndefined();
});

test.each(['api.lab.test', 'unknown.test', 'openrouter.ai', '203.0.113.9', '172.32.0.1', '[2001:db8::1]'])(
  '%s is hosted, and a yes covers the one model',
  async (host) => {
    const { message, raiseTo } = (await questionFor(host))!;
    expect(message).toContain('models.coder.price');
    expect(await questionFor(host, raiseTo.unpriced)).toBeUndefined();
    expect(await questionFor(host, raiseTo.unpriced, 'other')).toBeDefined();
  },
);
