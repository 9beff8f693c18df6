// A full disk or a killed process says nothing about a commit. Any test can print such words, so the machine is asked.
import { randomBytes } from 'node:crypto';
import { readFileSync, statfsSync } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, unlessFails, UsageError } from '../../domain/errors';
import type { CommandResult } from './types';

const MB = 2 ** 20;
/** Tools remove what they had half written, so the disk is watched while they run. */
const SAMPLE_MS = 50;
const FULL_BYTES = MB;
/** With less than this free, a command that complains of a full disk is believed: one large write may have failed. */
const LOW_BYTES = 1024 * MB;
/** A quota shows only to someone who writes. */
const QUOTA_PROBE_BYTES = 64 * MB;
const SAYS_FULL = /ENOSPC|no space left on device|disk (is )?full|not enough (free )?(disk )?space/i;
/** A supervisor that cannot write ends its commands, and the disk may have room again before it is next looked at. */
const LOST_SANDBOX = /command was cut off|sandbox|supervisor/i;
const NEARLY_FULL_BYTES = 64 * MB;
const SAYS_QUOTA = /EDQUOT|disk quota exceeded|system error -122/i;

export class MachineTrouble extends UsageError {
  constructor(
    trouble: string,
    /** What ran out was there when the work began, so the work itself may have taken it all. */
    readonly mayBeTheWork = false,
  ) {
    super(`${trouble} That says nothing about the code, so no result was kept.`);
  }
}

const diskFull = (dir: string): string => `The disk that holds ${dir} is full. Free some space; septet gc helps.`;
const quotaUsed = (dir: string): string => `The disk quota for ${dir} is used up. Free some space; septet gc helps.`;
const OUT_OF_MEMORY = 'The machine ran out of memory, and killed a process. Free some memory, or run less at once.';
const OUT_OF_PROCESSES = 'The machine reached its limit of processes. Raise it, or run less at once.';

export interface Watched<Result> {
  /** Where the work writes. */
  dir: string;
  /** What a result that is a failure says of itself. */
  complaintOf?(result: Result): string | undefined;
  /** Where the kernel's /proc and /sys are. */
  systemRoot?: string;
}

/** Gives the work's result, or throws `MachineTrouble` when the machine may have spoilt it. */
export async function unlessMachineTrouble<Result>(
  { dir, complaintOf, systemRoot = '/' }: Watched<Result>,
  work: () => Promise<Result>,
): Promise<Result> {
  const before = readCounters(systemRoot);
  let leastFree = freeBytes(dir);
  const roomy = [dir, tmpdir()].filter(isRoomy).map(diskFull);
  const failure = (trouble: string): MachineTrouble =>
    new MachineTrouble(trouble, [OUT_OF_MEMORY, OUT_OF_PROCESSES, ...roomy].includes(trouble));
  const sample = (): number => (leastFree = Math.min(leastFree, freeBytes(dir)));
  const timer = setInterval(sample, SAMPLE_MS).unref();

  const troubleBehind = async (complaint: string | undefined): Promise<string | undefined> => {
    // Success is no proof here: an install leaves out the optional packages that do not fit.
    if (sample() < FULL_BYTES) return diskFull(dir);
    if (complaint === undefined) return undefined;
    const after = readCounters(systemRoot);
    if (after.memoryKills > before.memoryKills) return OUT_OF_MEMORY;
    if (after.refusedForks > before.refusedForks) return OUT_OF_PROCESSES;
    if (SAYS_FULL.test(complaint) && leastFree < LOW_BYTES) return diskFull(dir);
    if (SAYS_FULL.test(complaint) && freeBytes(tmpdir()) < LOW_BYTES) return diskFull(tmpdir());
    return tryWriting(dir, SAYS_QUOTA.test(complaint) ? QUOTA_PROBE_BYTES : 1);
  };

  let result: Result;
  try {
    result = await work();
  } catch (error) {
    if (error instanceof MachineTrouble) throw error;
    if (leastFree < NEARLY_FULL_BYTES && LOST_SANDBOX.test(messageOf(error))) throw failure(diskFull(dir));
    const trouble = troubleIn(error, dir) ?? (await troubleBehind(messageOf(error)));
    throw trouble ? failure(trouble) : error;
  } finally {
    clearInterval(timer);
  }
  const trouble = await troubleBehind(complaintOf?.(result));
  if (trouble) throw failure(trouble);
  return result;
}

export function commandUnlessTrouble(dir: string, run: () => Promise<CommandResult>): Promise<CommandResult> {
  return unlessMachineTrouble(
    { dir, complaintOf: ({ exitCode, output }) => (exitCode === 0 ? undefined : output) },
    run,
  );
}

/** For work that may itself use up the machine. Once, it may have been another program; twice gives `instead`. */
export async function blamingTheWork<Result>(
  work: () => Promise<Result>,
  instead: (trouble: string) => Result,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof MachineTrouble && error.mayBeTheWork)) throw error;
      if (tries === 2) return instead(error.message);
    }
  }
}

/** An error of one of Septet's own system calls is the machine's own word. */
function troubleIn(error: unknown, dir: string): string | undefined {
  const { code, errno } = (error ?? {}) as NodeJS.ErrnoException;
  if (code === 'ENOSPC') return diskFull(dir);
  // Node before 22 has no name for it.
  if (code === 'EDQUOT' || errno === -122) return quotaUsed(dir);
  if (code === 'ENOMEM') return OUT_OF_MEMORY;
  if (code === 'EROFS' || code === 'EIO') return `The disk that holds ${dir} cannot be written (${code}). Check it.`;
  return undefined;
}

async function tryWriting(dir: string, bytes: number): Promise<string | undefined> {
  const path = join(dir, `.probe-${randomBytes(4).toString('hex')}`);
  try {
    const file = await open(path, 'wx');
    // Random, since a file system that compresses would store zeros in no space.
    await file.writeFile(randomBytes(bytes)).finally(() => file.close());
    return undefined;
  } catch (error) {
    return troubleIn(error, dir);
  } finally {
    await rm(path, { force: true }).catch(() => undefined);
  }
}

/** With this much free, nobody can be asked to free more. */
function isRoomy(dir: string): boolean {
  const disk = unlessFails(() => statfsSync(dir));
  return !!disk && freeBytes(dir) >= Math.min(LOW_BYTES, (disk.blocks * disk.bsize) / 2);
}

function freeBytes(dir: string): number {
  try {
    const { blocks, bsize, bavail, bfree, files, ffree } = statfsSync(dir);
    if (files > 0 && ffree === 0) return 0;
    return blocks > 0 ? (process.getuid?.() === 0 ? bfree : bavail) * bsize : Infinity;
  } catch {
    return Infinity;
  }
}

/** What Linux has counted for this process's control group, of either version, or else for the whole machine. */
function readCounters(root: string): { memoryKills: number; refusedForks: number } {
  const read = (...path: string[]): string => unlessFails(() => readFileSync(join(root, ...path), 'utf8')) ?? '';
  const groups = read('proc/self/cgroup');
  const inGroup = (controller: string, file: string): string => {
    const group = new RegExp(`^\\d+:${controller}:(.*)`, 'm').exec(groups)?.[1];
    return group ? read('sys/fs/cgroup', controller, group, file) : '';
  };
  const count = (name: string, ...texts: string[]): number =>
    Number(new RegExp(`^${name} (\\d+)`, 'm').exec(texts.join('\n'))?.[1] ?? 0);
  return {
    memoryKills: count(
      'oom_kill',
      inGroup('', 'memory.events'),
      inGroup('memory', 'memory.oom_control'),
      read('proc/vmstat'),
    ),
    refusedForks: count('max', inGroup('', 'pids.events'), inGroup('pids', 'pids.events')),
  };
}
