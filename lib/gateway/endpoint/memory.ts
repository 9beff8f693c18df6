import type { AssistantMessage, ToolCall } from '../../../domain/models/conversation';

const MAX_CHARACTERS = 32 * 1024 * 1024;

/**
 * Recent answers that called tools. Providers want their signed or encrypted reasoning back with the results, and
 * Chat Completions clients have nowhere to keep it; but they do return the calls' ids.
 */
export class AnswerMemory {
  /** In order of last use. */
  private readonly answers = new Map<string, { message: AssistantMessage; size: number }>();
  private size = 0;

  remember(message: AssistantMessage): void {
    if (message.calls.length === 0) return;
    const size = JSON.stringify(message).length;
    this.answers.set(keyOf(message.calls), { message, size });
    this.size += size;
    for (const [key, oldest] of this.answers) {
      if (this.size <= MAX_CHARACTERS) break;
      this.answers.delete(key);
      this.size -= oldest.size;
    }
  }

  recall(calls: ToolCall[]): AssistantMessage | undefined {
    const key = keyOf(calls);
    const found = this.answers.get(key);
    if (!found) return undefined;
    this.answers.delete(key);
    this.answers.set(key, found);
    return found.message;
  }
}

function keyOf(calls: ToolCall[]): string {
  return calls.map(({ id }) => id).join();
}
