// The kernel's own limits do not serve: control groups need root, and a limit on address space ends the JVM, Go and V8.
import { statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessFails } from '../../../domain/errors';
import { sizeText } from '../../../domain/text/size';
import type { Process } from '../../../infra/process-table';
import type { Cap, Caps } from '../caps';
import type { Launcher } from './launcher';
import { OWNER_VARIABLE } from './owner';

/** Looking through all of the host's processes costs more than through a sandbox's own. */
const EVERY_MS = { own: 250, host: 1_000 };
/** If ending so many commands has not helped, the culprit hides among processes that look unrelated. */
const ROUNDS = 3;
const TMPFS = 0x01021994;
/** What the kernel keeps for a file, however empty. */
const BYTES_PER_FILE = 1024;
const MARK = new RegExp(`${OWNER_VARIABLE}=[\\w.]+`);

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

const WEIGHTS = {
  memory: (each: Process): number => each.ownMemory,
  processes: (each: Process): number => each.tasks,
};

interface Watched {
  /** Whether any command, or a process that one left, may be running. */
  readonly busy: boolean;
  /** Called before any process is ended for it. */
  onCap(cap: Cap): void;
}

/** Keeps a sandbox's processes within their caps. */
export class CapWatch {
  private lastTemporary = 0;

  constructor(
    private readonly caps: Caps,
    private readonly launcher: Launcher,
  ) {}

  async watch(jobs: Watched): Promise<never> {
    for (;;) {
      await sleep(this.launcher.hasNamespaces ? EVERY_MS.own : EVERY_MS.host);
      if (!this.launcher.hasNamespaces && !jobs.busy) continue;
      if (this.temporaryOverflows()) jobs.onCap('tmp');
      const cap = this.passed(this.launcher.processes());
      if (!cap) continue;
      jobs.onCap(cap);
      await this.launcher.whileFrozen(() => this.relieve(cap)).catch(console.error);
    }
  }

  /** Only growth counts. The files stay after their writer, and the command that removes them must be able to run. */
  temporaryOverflows(): boolean {
    const before = this.lastTemporary;
    this.lastTemporary = sum(this.launcher.inMemory.map(bytesIn));
    return this.lastTemporary > Math.max(before, this.caps.tmp);
  }

  describe(cap: Cap): string {
    const { memory, processes, tmp } = this.caps;
    const what = {
      memory: `${sizeText(memory)} of memory, and the command that had most was ended`,
      processes: `${processes} processes and threads, and the command that had most was ended`,
      tmp: `${sizeText(tmp)} in /tmp and the home, and its commands were ended. Remove files there`,
    }[cap];
    return `The sandbox went over its cap of ${what}. The person can raise sandbox.${cap}.`;
  }

  private passed(all: Process[]): keyof typeof WEIGHTS | undefined {
    const isOver = (cap: keyof typeof WEIGHTS): boolean => sum(all.map(WEIGHTS[cap])) > this.caps[cap];
    if (isOver('processes')) return 'processes';
    // The quick figure counts shared memory once for each process that has it.
    return sum(all.map(({ memory }) => memory)) > this.caps.memory && isOver('memory') ? 'memory' : undefined;
  }

  private async relieve(cap: keyof typeof WEIGHTS): Promise<void> {
    const commandOf = (each: Process): string | number => MARK.exec(each.environment)?.[0] ?? each.group;
    for (let round = 0; ; round++) {
      const all = this.launcher.processes();
      if (round > 0 && this.passed(all) !== cap) return;
      if (round === ROUNDS) return this.launcher.kill(() => true);
      const weights = new Map<string | number, number>();
      for (const each of all) weights.set(commandOf(each), (weights.get(commandOf(each)) ?? 0) + WEIGHTS[cap](each));
      const [heaviest] = [...weights].sort(([, a], [, b]) => b - a)[0] ?? [];
      await this.launcher.kill((each) => commandOf(each) === heaviest);
    }
  }
}

function bytesIn(folder: string): number {
  const disk = unlessFails(() => statfsSync(folder));
  return disk?.type === TMPFS
    ? (disk.blocks - disk.bfree) * disk.bsize + (disk.files - disk.ffree) * BYTES_PER_FILE
    : 0;
}
