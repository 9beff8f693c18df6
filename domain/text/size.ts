const UNITS = { MB: 2 ** 20, GB: 2 ** 30 } as const;

export const SIZE = /^(\d+(?:\.\d+)?) ?([MG]B)$/;

export function toBytes(text: string): number {
  const [, amount, unit] = SIZE.exec(text) ?? [];
  return Math.round(Number(amount) * UNITS[unit as keyof typeof UNITS]);
}

export function sizeText(bytes: number): string {
  const unit = bytes < UNITS.GB ? 'MB' : 'GB';
  return `${Number((bytes / UNITS[unit]).toFixed(1))} ${unit}`;
}
