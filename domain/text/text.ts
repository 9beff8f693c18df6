/** Controls other than tab and newline, and the marks that reorder text. */
export const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Text that can neither move a cursor nor hide a part of itself. Colours go, and other controls show as \ufffd. */
export function printable(text: string): string {
  return text
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(UNPRINTABLE, '\ufffd')
    .replace(/\ufffd\[[\d;]*m/g, '');
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ').trim();
}

/** Cuts a text that is too long to show, between whole characters. `counted` says how much is left out. */
export function clip(text: string, length: number, { counted = false } = {}): string {
  if (text.length <= length) return text;
  const kept = text.slice(0, counted ? length : length - 1).replace(/\p{Surrogate}$/u, '');
  return counted ? `${kept}… [${text.length - length} more characters]` : `${kept}…`;
}

export function fileSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** The greatest length to which texts can be cut so that they fit `room` together. Short ones stay whole. */
export function fairLength(texts: string[], room: number): number {
  const lengths = texts.map(({ length }) => length).sort((a, b) => a - b);
  let left = room;
  for (const [at, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - at));
    if (length > share) return share;
    left -= length;
  }
  return Infinity;
}

export function clipFairly(texts: string[], room: number): string[] {
  const longest = fairLength(texts, room);
  return texts.map((text) => clip(text, longest, { counted: true }));
}

/** The first lines of a list, and then one that counts the rest. */
export function capped(lines: readonly string[], most: number, rest = (n: number) => `and ${n} more`): string[] {
  return lines.length > most ? [...lines.slice(0, most), rest(lines.length - most)] : [...lines];
}

/** Paragraphs, without those that are absent or empty. */
export function joined(paragraphs: (string | false | undefined)[]): string {
  return paragraphs.filter(Boolean).join('\n\n');
}

/** For a long list of names that is written as one text. */
export function words(text: string): string[] {
  return text.trim().split(/\s+/);
}
