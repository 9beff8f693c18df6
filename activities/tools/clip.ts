/** Cuts a line that is too long to show, between whole characters. */
export function clip(line: string, characters: number): string {
  if (line.length <= characters) return line;
  return `${line.slice(0, characters).replace(/\p{Cs}$/u, '')}… [${line.length - characters} more characters]`;
}
