import { DefaultLogger, type LogEntry } from '@temporalio/worker';

// A full disk or a closed pipe costs log lines, not the work.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

/** One JSON object a line on stdout: Septet's own entries, the SDK's, and those of workflows and activities. */
export const log = new DefaultLogger('INFO', ({ level, message, timestampNanos, meta }: LogEntry) => {
  const time = new Date(Number(timestampNanos / 1_000_000n)).toISOString();
  const entry = { time, level: level.toLowerCase(), message };
  let line;
  try {
    line = JSON.stringify({ ...entry, ...meta, ...entry }, plainValue);
  } catch {
    line = JSON.stringify(entry);
  }
  process.stdout.write(`${line}\n`);
});

function plainValue(key: string, value: unknown): unknown {
  if (key === 'taskToken') return undefined;
  if (value instanceof Error) return value.stack ?? value.message;
  return typeof value === 'bigint' ? String(value) : value;
}
