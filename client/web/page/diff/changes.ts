import { useMemo } from 'preact/hooks';
import { hasEnded, type RunView } from '../../../../domain/run/run-view';
import { runPath, useRemote } from '../api';
import { type ChangedFile, filesOf } from './files';

const REFRESH_MS = 1500;

export interface Changes {
  /** Missing until they have been read. */
  files?: ChangedFile[];
  error?: string;
}

export function isBeingWritten({ phase, status }: RunView): boolean {
  return phase === 'code' && !hasEnded(status);
}

/** The run's diff, read again with each commit. While it is `watched`, it also follows Code's unsaved work. */
export function useChanges(run: RunView, watched: boolean): Changes {
  const { value, error } = useRemote<{ diff: string }>(runPath(run.runId, 'diff'), {
    every: watched && isBeingWritten(run) ? REFRESH_MS : undefined,
    version: `${run.commit} ${run.status} ${run.phase}`,
  });
  return { files: useMemo(() => value && filesOf(value.diff), [value]), error };
}
