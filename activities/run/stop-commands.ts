import type { RunContext } from './context';

/** For a run that ends with no branch. Delivering and cancelling do this themselves. */
export function stopCommands({ area }: RunContext): Promise<void> {
  return area.stopCommands();
}
