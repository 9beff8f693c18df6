import { isRich, lookOf, print, sendProgressTo, type Look } from '../output';
import { widthOf } from './layout';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 120;

type Draw = (look: Look, spinner: string) => string[];

/** Lines that scroll away, above a board that is redrawn in place. A stream that is not rich gets only the lines. */
export class Screen {
  readonly live: boolean;
  private draw?: Draw;
  private timer?: NodeJS.Timeout;
  private drawn: string[] = [];

  constructor(readonly stream: NodeJS.WriteStream) {
    this.live = isRich(stream);
  }

  get look(): Look {
    return lookOf(this.stream);
  }

  print(lines: string[]): void {
    if (this.drawn.length === 0) print(lines, this.stream);
    else if (lines.length > 0) this.paint(lines);
  }

  show(draw: Draw): void {
    if (!this.live) return;
    this.draw = draw;
    sendProgressTo((lines) => this.print(lines));
    this.timer ??= setInterval(() => this.paint([]), FRAME_MS);
    this.paint([]);
  }

  hide(): void {
    clearInterval(this.timer);
    sendProgressTo(undefined);
    this.timer = this.draw = undefined;
    if (this.drawn.length > 0) this.paint([]);
  }

  private paint(above: string[]): void {
    const spinner = SPINNER.charAt(Math.floor(Date.now() / FRAME_MS) % SPINNER.length);
    // The cursor cannot go above the top of the window, so a taller board could never be erased.
    const board = (this.draw?.(this.look, spinner) ?? []).slice(0, Math.max(1, (this.stream.rows || 24) - 1));
    // A window that has shrunk has folded the old lines.
    const columns = this.stream.columns || 80;
    const rows = this.drawn.reduce((sum, line) => sum + Math.max(1, Math.ceil(widthOf(line) / columns)), 0);
    const lines = [...above, ...board].map((line) => `\x1b[2K${line}\n`);
    // Each line is replaced in one write, and only what is left over is erased, so nothing flickers.
    this.stream.write(`\r${rows > 0 ? `\x1b[${rows}A` : ''}${above.length > 0 ? '\x1b[J' : ''}${lines.join('')}\x1b[J`);
    this.drawn = board;
  }
}
