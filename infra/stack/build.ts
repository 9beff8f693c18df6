import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A path in this installation's built files, whether the caller runs from them or from the source. */
export function builtFile(path: string): string {
  return join(dirname(require.resolve('septet/package.json')), 'dist', path);
}

/** A hash of the built files, which tells a worker of another build from one of this. */
export function buildId(): string {
  return readFileSync(builtFile('build-id'), 'utf8');
}

/** A hash of the code that writes a workflow's history. No other code replays that history. */
export function workflowVersion(): string {
  return readFileSync(builtFile('workflow-version'), 'utf8');
}
