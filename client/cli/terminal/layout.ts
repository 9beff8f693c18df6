import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';

// Widths are a terminal's columns: Korean takes two for each syllable, and a colour takes none.

const NARROWEST = 12;

export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

export function pad(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - widthOf(text)));
}

/** One line, cut to `width`. */
export function fit(text: string, width: number): string {
  if (width === Infinity || widthOf(text) <= width) return text;
  if (width < 3) return '';
  const [first = ''] = wrapAnsi(text, width - 1, { hard: true, wordWrap: false, trim: false }).split('\n', 1);
  return `${first}…`;
}

/** `text` after `lead`, with its further lines lined up under its first. Nothing is cut. */
export function hang(lead: string, text: string, width: number, furtherLead = pad('', widthOf(lead))): string[] {
  const indent = widthOf(lead);
  if (width === Infinity || indent + widthOf(text) <= width) return [lead + text];
  if (width - indent < NARROWEST) return wrap(lead + text, width);
  return wrap(text, width - indent).map((line, index) => (index === 0 ? lead : furtherLead) + line);
}

function wrap(text: string, width: number): string[] {
  return wrapAnsi(text, Math.max(2, width), { hard: true }).split('\n');
}

/** `left`, cut as needed, with `right` at the far edge. Where both do not fit, `right` gives way. */
export function spread(left: string, right: string, width: number): string {
  if (!right) return fit(left, width);
  if (width === Infinity) return `${left}  ${right}`;
  const room = width - widthOf(right) - 2;
  return room < Math.min(2 * NARROWEST, widthOf(left)) ? fit(left, width) : `${pad(fit(left, room), room)}  ${right}`;
}

/** Rows with every column but the last padded to its widest cell. */
export function columns(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, widthOf(cell))));
  return rows.map((row) =>
    row
      .map((cell, at) => (at === row.length - 1 ? cell : pad(cell, widths[at] ?? 0)))
      .join('  ')
      .trimEnd(),
  );
}
