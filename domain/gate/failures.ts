// Why a test did not pass. Only an assertion that fails shows that the test checks what the code does.
import type { TestResult } from './gate';
import { followTests } from './tests';

/** `failed` is by an assertion, `crashed` by any other error, and `unloaded` is a test that never began. */
export type Fate = 'passed' | 'failed' | 'crashed' | 'unloaded';

export interface Tried {
  fate: Fate;
  message: string;
}

/** Further on, a message quotes source and stack frames, which may hold any word. */
const HEAD_LENGTH = 600;

/** Runners put an exception's type at the start of a line. pytest opens with it, whatever it is called. */
const EXCEPTION = /^([\w.$]*(?:Error|Exception|Exit))\b(?: \[\w+\])?(?::\s*(.*))?$/m;
const DOTTED_TYPE = /^(\w+(?:\.\w+)*\.[A-Z]\w*|StopIteration)(?::|$)/m;
const ASSERTION_TYPE = /Assert|Expectation|Comparison/;
const PANIC = /^panic: |^fatal error: |panicked at .*\n(?!assert)|\btimed out\b|\btimeout of \d|did not end\b/im;

/** A test that finds a name missing has not got as far as the code, even where an assertion says so. */
const MISSING_NAME =
  /\bundefined\b|\b(has|get)attr\b|\bcallable\b|is not (a function|a constructor|defined)|no attribute|cannot find|no such file|not found|ENOENT|(Import|Name)Error|unexpected keyword|build failed/i;

export function crashes(message: string): boolean {
  if (/^(assert |Failed: DID NOT)/.test(message)) return false;
  const [, type, text = ''] = EXCEPTION.exec(message) ?? DOTTED_TYPE.exec(message) ?? [];
  if (type === undefined) return PANIC.test(message);
  // Jest, among others, throws a plain error for a failed expectation.
  return !ASSERTION_TYPE.test(type) && !(type === 'Error' && /^(expect|assert)/i.test(text));
}

export function missesName(message: string): boolean {
  return MISSING_NAME.test(message.slice(0, HEAD_LENGTH));
}

/** What became of each test on another version of the code, by its id. */
export function fatesOf(tests: TestResult[], results: TestResult[]): Map<string, Tried> {
  const followed = followTests(tests, results);
  const tried = (test: TestResult): Tried => {
    const result = followed.get(test.id);
    const message = result?.message ?? '';
    // The files are the same on both versions, so a namesake in another is another test.
    if (!result || result.file !== test.file || result.status === 'skipped') return { fate: 'unloaded', message };
    return { fate: result.status === 'passed' ? 'passed' : crashes(message) ? 'crashed' : 'failed', message };
  };
  return new Map(tests.map((test) => [test.id, tried(test)]));
}
