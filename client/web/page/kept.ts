import { useState } from 'preact/hooks';

const values = new Map<string, unknown>();
const unsent = new Set<string>();

addEventListener('beforeunload', (event) => unsent.size > 0 && event.preventDefault());

export type Change<T> = (change: (now: T) => T) => void;

/**
 * State that outlives its component, so that looking at another tab or run loses nothing.
 * The browser warns before a reload takes a value that `isUnsent` holds for.
 */
export function useKept<T>(key: string, initial: T, isUnsent?: (value: T) => boolean): [T, Change<T>] {
  const [, redraw] = useState({});
  const now = (): T => (values.has(key) ? (values.get(key) as T) : initial);
  const change: Change<T> = (next) => {
    values.set(key, next(now()));
    if (isUnsent?.(now())) unsent.add(key);
    else unsent.delete(key);
    redraw({});
  };
  return [now(), change];
}
