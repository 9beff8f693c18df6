import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRich } from '../output';

const CTRL_C = 3;
/** Long enough for keys that were waiting in the terminal to arrive and be thrown away. */
const SETTLE_MS = 150;
/** An Enter that more input follows this quickly is inside pasted text. */
const PASTE_MS = 60;

/** The person's keys. Between questions they are thrown away, so that nothing typed ahead answers one. */
export class Keyboard {
  private readonly history: string[] = [];

  constructor(private readonly output: NodeJS.WriteStream) {
    this.ignoreKeys();
  }

  /** One line, or all the lines of a paste. Undefined if `signal` aborts or the person leaves. */
  async read(prompt: string, signal: AbortSignal): Promise<string | undefined> {
    await sleep(SETTLE_MS);
    if (signal.aborted) return undefined;
    const terminal = isRich(this.output);
    process.stdin.off('data', discard).setRawMode(terminal);
    const reader = createInterface({
      input: process.stdin,
      output: this.output,
      prompt,
      terminal,
      history: this.history,
    });
    const done = new AbortController();
    try {
      return await new Promise((resolve) => {
        const lines: string[] = [];
        let pause: NodeJS.Timeout | undefined;
        const leave = (): void => {
          if (done.signal.aborted) return;
          this.output.write('\n');
          resolve(undefined);
        };
        reader.on('line', (line) => {
          lines.push(line);
          clearTimeout(pause);
          pause = setTimeout(() => reader.line || resolve(lines.join('\n')), PASTE_MS);
        });
        // Ctrl-C and Ctrl-D both close the reader.
        reader.on('close', () => done.signal.aborted || interrupt());
        signal.addEventListener('abort', leave, { signal: done.signal });
        reader.prompt();
      });
    } finally {
      done.abort();
      reader.close();
      this.ignoreKeys();
    }
  }

  release(): void {
    process.stdin.off('data', discard).setRawMode(false).pause();
  }

  private ignoreKeys(): void {
    process.stdin.setRawMode(true).on('data', discard).resume();
  }
}

function discard(keys: Buffer): void {
  if (keys.includes(CTRL_C)) interrupt();
}

/** In raw mode the terminal no longer turns Ctrl-C into a signal. */
function interrupt(): void {
  process.kill(process.pid, 'SIGINT');
}
