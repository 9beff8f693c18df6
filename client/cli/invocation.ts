/** What a module in `commands/` is called with. It parses `options` itself, and returns the exit code. */
export interface Invocation {
  args: (string | undefined)[];
  options: Record<string, unknown>;
  /** The `--config` file. */
  config?: string;
  /** With `--json`, stdout holds only JSON; progress goes to stderr. */
  json: boolean;
}
