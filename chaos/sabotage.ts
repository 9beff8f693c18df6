// The harness runs a copy of the build. So it can take a safeguard out, and the product needs no switch for that.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile } from '../infra/stack/build';

type Patch = [file: string, from: string | RegExp, to: string];

/** A stale attempt never hears that it has timed out, as when its worker cannot reach Temporal. Only fences stop it. */
const DEAF: Patch = ['activities/run/durably.js', 'activity.cancellationSignal', 'new AbortController().signal'];

export const SABOTAGE = {
  cancellation: [DEAF],
  fencing: [
    DEAF,
    ['infra/store/transcripts.js', /and claim = (\$\d)/g, 'and $1::bigint is not null'],
    ['infra/store/charges.js', /and claim = (\$\d)/g, 'and $1::bigint is not null'],
    ['lib/workspace/fence.js', /epoch [<>] this\.epoch/g, 'false'],
    ['supervisor.js', 'epoch < records.epoch', 'false'],
  ],
  /** A transcript is stored only when its turn ends. */
  checkpointing: [['activities/seats/turn.js', "save('working', doing)", 'Promise.resolve()']],
} satisfies Record<string, Patch[]>;

export type Sabotage = keyof typeof SABOTAGE;

/** Returns the copy's `dist`. */
export function copyBuild(dir: string, sabotage?: Sabotage): string {
  const dist = join(dir, 'dist');
  cpSync(builtFile('.'), dist, { recursive: true });
  cpSync(builtFile('../package.json'), join(dir, 'package.json'));
  symlinkSync(builtFile('../node_modules'), join(dir, 'node_modules'));
  for (const [file, from, to] of sabotage ? SABOTAGE[sabotage] : []) {
    const code = readFileSync(join(dist, file), 'utf8');
    const patched = code.replaceAll(from, to);
    if (patched === code) throw new Error(`${file} no longer holds ${from}. Update chaos/sabotage.ts.`);
    writeFileSync(join(dist, file), patched);
  }
  return dist;
}
