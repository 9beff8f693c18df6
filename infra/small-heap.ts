import { setFlagsFromString } from 'node:v8';

/**
 * Keeps a helper process a third smaller under a flood of output. Call it once the process has loaded: from any change
 * of a flag on, Node compiles its own modules anew, which on the command line would make a start half as long again.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
}
