// A test command has one exit code for all its parts, so one part's failing test could hide that another broke down.
import { posix } from 'node:path';
import { z } from 'zod';
import type { ReportedTest } from './runners/report';

const GOES_ON = '|| code=$?';
/** A file's time comes from a coarser clock than a program's. */
const CLOCK_SLACK_MS = 20;

/** A package's script, or one of several joined commands, that ended in failure. */
export const FailedPart = z.object({ name: z.string(), folder: z.string(), since: z.number(), until: z.number() });
export type FailedPart = z.infer<typeof FailedPart>;

/** Makes each of several joined commands that fails leave a file named after its place, in the folder that `dir` names. */
export function markFailures(command: string, dir: string): string {
  const [first, ...rest] = command.split(GOES_ON);
  return [first, ...rest.map((text, index) => `$(: >"${dir}/${index}.failed")${text}`)].join(GOES_ON);
}

/** `failedAt` gives the time of the file that `markFailures` left for a place. */
export function failedCommands(command: string, failedAt: (index: number) => number | undefined): FailedPart[] {
  const failed = command.split(GOES_ON).flatMap((text, index) => {
    const until = failedAt(index);
    return until === undefined ? [] : [{ name: text.replace(/^(code=0)?;/, '').trim(), folder: '.', until }];
  });
  return failed.map((part, index) => ({ ...part, since: (failed[index - 1]?.until ?? 0) + CLOCK_SLACK_MS + 1 }));
}

/** A result for each part that failed while none of its tests did. Files and folders are relative to the checkout. */
export function silentFailures(parts: FailedPart[], failures: { file?: string; at: number }[]): ReportedTest[] {
  const explains = ({ folder, since, until }: FailedPart, { file, at }: (typeof failures)[number]): boolean =>
    at >= since - CLOCK_SLACK_MS && at <= until && !(file && posix.relative(folder, file).startsWith('../'));
  return parts
    .filter((part) => !failures.some((failure) => explains(part, failure)))
    .map(({ name, folder }) => ({
      group: folder === '.' ? undefined : folder,
      titles: [`(${name})`],
      status: 'failed',
      message: 'It failed, though none of its tests did. The log tells why.',
      container: true,
    }));
}
