/** Something that the person can mend. Its message names the cause and the next step; the CLI exits 2 on it. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

export function messageOf(error: unknown): string {
  return (error as { message?: string } | undefined)?.message || String(error);
}

/** The model's own mistake. The message goes back to it, and says what to do. */
export class ToolError extends Error {
  override readonly name = 'ToolError';
}

/** For a reading whose failure says no more than that there is nothing to read. */
export function unlessFails<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
