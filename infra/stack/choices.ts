// What the person chose last, so that a process which has been open since before cannot undo it.
import { join } from 'node:path';
import type { Env } from '../../domain/config';
import { unlessFails, UsageError } from '../../domain/errors';
import { digest } from '../hash';
import type { Home } from '../home';
import { readRecord, saveFile } from '../save-file';

/** When each value that the worker has was chosen. Whoever holds the worker's lock may use it. */
export class Choices {
  private readonly made: Record<string, { at: number; mark: string } | undefined>;

  constructor(
    private readonly home: Home,
    /** Since when this process has had its value of that name. */
    private readonly heldSince: (name: string) => number = Date.now,
  ) {
    this.made = read(home, 'choices') ?? {};
  }

  /** The names for which something else has been chosen since. */
  outdated(values: Env): string[] {
    return Object.keys(values).filter((name) => {
      const [value, last] = [values[name], this.made[name]];
      return value && last && isAfter(last.at, this.heldSince(name)) && last.mark !== this.markOf(value);
    });
  }

  record(values: Env): void {
    for (const [name, value] of Object.entries(values)) {
      const at = this.heldSince(name);
      if (value && !isAfter(this.made[name]?.at, at)) this.made[name] = { at, mark: this.markOf(value) };
    }
    write(this.home, 'choices', this.made);
  }

  /** Long enough to tell two keys apart, and too short to give one away. */
  private markOf(value: string): string {
    return digest(`${this.home.id} ${value}`, 6);
  }
}

export function recordDown(home: Home): void {
  write(home, 'down', Date.now());
}

export function wentDownSince(home: Home, since: number | undefined): boolean {
  return since !== undefined && isAfter(read(home, 'down'), since);
}

export class StoppedOnPurpose extends UsageError {
  constructor() {
    super('Septet was stopped with septet down after this was opened. Start it with septet up.');
  }
}

/** A time that lies ahead was written before the clock was set back, and must not bind new commands. */
function isAfter(at: number | undefined, since: number): boolean {
  return at !== undefined && at > since && at <= Date.now();
}

function read<T>(home: Home, name: string): T | undefined {
  return unlessFails(() => readRecord<T>(join(home.dir, 'stack', `${name}.json`)));
}

function write(home: Home, name: string, value: unknown): void {
  try {
    saveFile(join(home.dir, 'stack', `${name}.json`), JSON.stringify(value));
  } catch {
    // Stopping and answering must work on a full disk, and in a home where nothing has ever run.
  }
}
