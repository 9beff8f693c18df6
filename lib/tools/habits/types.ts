import type { Fields } from './json';

export interface OtherCall {
  name: string;
  args: Fields;
}

/** What models make of one of Septet's tools, from training on Claude Code, Codex, Gemini CLI, Cline and the like. */
export interface Habits {
  names?: string[];
  /** Other names of each key, and of those that only `handOver` and `rewrite` read. */
  keys?: Record<string, string[]>;
  /** Keys whose value makes no difference to what happens here. */
  harmless?: string[];
  /** Keys whose empty text is a value. */
  mayBeEmpty?: string[];
  /** Arguments that are not JSON at all. */
  fromText?(written: unknown): Fields | undefined;
  /** What the call asks for is another tool's work. */
  handOver?(args: Fields): OtherCall | undefined;
  /** Says the same in the tool's own terms. What has no plain meaning is left as it is, to be refused. */
  rewrite?(args: Fields): Fields;
}
