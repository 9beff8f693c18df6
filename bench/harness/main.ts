// npm run bench -- [--json] [--all | TOPIC…]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { loadavg } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../../domain/errors';
import type { Figures } from './figures';
import { DEFAULT_TOPICS, GOALS } from './goals';
import { asJson, asTable } from './report';

function chooseTopics(named: string[], all = false): string[] {
  const files = readdirSync(join(__dirname, '..')).filter((file) => /^[\w-]+\.ts$/.test(file));
  const known = [...new Set([...DEFAULT_TOPICS, ...files.map((file) => basename(file, '.ts'))])];
  const unknown = named.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no topic ${unknown}. Choose from: ${known.join(', ')}.`);
  if (all) return known;
  return named.length > 0 ? named : DEFAULT_TOPICS;
}

async function measure(topic: string): Promise<Figures | Error> {
  // Whatever a topic prints goes to stderr, so that stdout holds only the figures.
  const child = fork(join(__dirname, 'topic.ts'), [topic], { serialization: 'advanced', stdio: [0, 2, 2, 'ipc'] });
  let outcome: Figures | Error = new Error('Its process ended without a result.');
  child.on('message', (message: Figures | Error) => (outcome = message));
  await once(child, 'close');
  return outcome;
}

/** A missed goal is a result. Only a topic that breaks makes the exit code 1. */
async function main(): Promise<void> {
  const options = { json: { type: 'boolean' }, all: { type: 'boolean' } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const figures: Figures = {};
  for (const topic of chooseTopics(positionals, values.all)) {
    console.error(`Measuring ${topic} (load average ${loadavg()[0]!.toFixed(1)})`);
    const outcome = await measure(topic);
    if (outcome instanceof Error) {
      for (const key of Object.keys(GOALS[topic] ?? { [topic]: null })) figures[key] = outcome;
      process.exitCode = 1;
    } else Object.assign(figures, outcome);
  }
  console.log(values.json ? asJson(figures) : asTable(figures));
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 2;
});
