/** The time of day, with the date if that is not today. */
export function when(time: string): string {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? {} : ({ month: 'short', day: 'numeric' } as const);
  return date.toLocaleString(undefined, { ...day, hour: 'numeric', minute: '2-digit' });
}

export const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }).format;

export function capitalized(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
