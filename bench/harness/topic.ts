// Measures one topic, in a process of its own: what a spawn costs depends on the memory of the process that spawns.
import { messageOf } from '../../domain/errors';
import providePrograms from '../../test/support/programs';
import type { Figures } from './figures';

async function main(topic: string): Promise<void> {
  await providePrograms();
  const outcome: Figures | Error = await import(`../${topic}`)
    .then(({ measure }) => measure())
    .catch((error: unknown) => new Error(messageOf(error)));
  process.send!(outcome, () => process.exit());
}

void main(process.argv[2]!);
