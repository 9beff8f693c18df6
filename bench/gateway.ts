// The endpoint against a direct request. Client, endpoint and provider are three processes, all on loopback.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { median } from './harness/figures';

const SEPTET = join(__dirname, '../dist/client/cli/main.js');
const WARM_UP = 200;
const ROUNDS = 500;
const STREAMS = 200;

/** Answers at once; asked for "slowly", it writes 50 tokens a second for five seconds. */
const PROVIDER = `
  const chunk = (delta, finish_reason) => 'data: ' + JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] }) + '\\n\\n';
  const server = require('node:http').createServer(async (request, response) => {
    const { messages } = await require('node:stream/consumers').json(request);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (let left = messages[0].content === 'slowly' ? 250 : 0; left > 0; left--) {
      response.write(chunk({ content: 'word ' }, null));
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    response.end(chunk({ content: 'Hello' }, null) + chunk({}, 'stop') + 'data: [DONE]\\n\\n');
  });
  server.listen(0, '127.0.0.1', () => console.log(JSON.stringify({ url: 'http://127.0.0.1:' + server.address().port + '/v1' })));
`;

async function ask(url: string, content: string, onFirstByte: (ms: number) => void): Promise<void> {
  const started = performance.now();
  const response = await fetch(`${url}/chat/completions`, {
    method: 'POST',
    headers: { authorization: 'Bearer bench', 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'bench', stream: true, messages: [{ role: 'user', content }] }),
    signal: AbortSignal.timeout(120_000),
  });
  let answer = '';
  for await (const bytes of response.body!) {
    if (!answer) onFirstByte(performance.now() - started);
    answer += Buffer.from(bytes).toString();
  }
  if (!answer.endsWith('data: [DONE]\n\n')) throw new Error(`An answer was not whole: ${answer.slice(-300)}`);
}

async function firstBytes(direct: string, through: string): Promise<Record<string, number>> {
  const times = new Map([direct, through].map((url) => [url, [] as number[]]));
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const url of round % 2 ? [direct, through] : [through, direct]) {
      await ask(url, 'Hello', (ms) => round >= 0 && times.get(url)!.push(ms));
    }
  }
  const [directMs, throughMs] = [median(times.get(direct)!), median(times.get(through)!)];
  return { directFirstByteMs: directMs, endpointFirstByteMs: throughMs, firstByteRatio: throughMs / directMs };
}

async function manyStreams(url: string, pid: number): Promise<Record<string, number>> {
  let open = 0;
  let streamsAtOnce = 0;
  let peakMb = 0;
  const sampler = setInterval(() => {
    peakMb = Math.max(peakMb, Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024);
  }, 200);
  const stream = async (): Promise<void> => {
    await ask(url, 'slowly', () => (streamsAtOnce = Math.max(streamsAtOnce, ++open)));
    open--;
  };
  await Promise.all(Array.from({ length: STREAMS }, stream)).finally(() => clearInterval(sampler));
  return { streamsAtOnce, endpointPeakMb: peakMb };
}

export async function measure(): Promise<Record<string, number | null>> {
  const home = mkdtempSync(join(tmpdir(), 'septet-bench-'));
  const children: ChildProcess[] = [];
  const start = async (...args: string[]): Promise<{ url: string; pid: number }> => {
    const env = { SEPTET_HOME: home, SEPTET_GATEWAY_TOKEN: 'bench' };
    const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
    children.push(child);
    const [line] = await once(createInterface(child.stdout), 'line', { signal: AbortSignal.timeout(60_000) });
    return { url: JSON.parse(line).url, pid: child.pid! };
  };
  try {
    const provider = await start('-e', PROVIDER);
    const config = {
      providers: { local: { baseUrl: provider.url } },
      models: { bench: { provider: 'local', model: 'm' } },
    };
    writeFileSync(join(home, 'config.yaml'), JSON.stringify(config));
    const endpoint = await start(SEPTET, 'gateway', '--port', '0', '--json');
    return { ...(await firstBytes(provider.url, endpoint.url)), ...(await manyStreams(endpoint.url, endpoint.pid)) };
  } finally {
    for (const child of children) child.kill();
    rmSync(home, { recursive: true });
  }
}
