import type { GateCommands } from './gate';

export type Origin = 'detected' | 'septet.yaml' | 'remembered' | 'configuration' | 'repos' | 'architect';

export type Origins = Partial<Record<keyof GateCommands, Origin>>;

export interface SourcedCommands {
  commands: GateCommands;
  origins: Origins;
}

export const ORIGIN_TEXT: Record<Origin, string> = {
  detected: 'detected',
  'septet.yaml': 'from septet.yaml',
  remembered: 'approved in an earlier run',
  configuration: 'from gate in the configuration',
  repos: "from this repository's repos entry",
  architect: "the Architect's",
};

/** Each key stands alone, and the last layer that has it wins. */
export function layered(...layers: [Origin, GateCommands | undefined][]): SourcedCommands {
  const entries = layers.flatMap(([origin, commands = {}]) =>
    Object.entries(commands).flatMap(([key, value]) => (value ? [{ key, value, origin }] : [])),
  );
  return {
    commands: Object.fromEntries(entries.map(({ key, value }) => [key, value])),
    origins: Object.fromEntries(entries.map(({ key, origin }) => [key, origin])),
  };
}

export function isOperators(origin: Origin | undefined): boolean {
  return origin === 'configuration' || origin === 'repos';
}

/** The keys that one of the two lacks, or in which they differ. */
export function differingKeys(one: GateCommands, other: GateCommands): (keyof GateCommands)[] {
  const keys = Object.keys({ ...one, ...other }) as (keyof GateCommands)[];
  return keys.filter((key) => String(one[key] ?? '') !== String(other[key] ?? ''));
}

export function sameCommands(one: GateCommands, other: GateCommands): boolean {
  return differingKeys(one, other).length === 0;
}
