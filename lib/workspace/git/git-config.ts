import { git, GitError, type GitOptions } from '../../../infra/git';

/** Git's settings by name, with the section and the key in lower case. Of several values the last counts. */
export type Settings = Map<string, string>;

/** A key that stands alone is true. Fails if git cannot read the settings, so that none is ever missed. */
export async function readSettings(pattern: string, where: GitOptions, from: string[] = []): Promise<Settings> {
  const listing = await git(['config', '-z', ...from, '--get-regexp', pattern], where).catch((error: unknown) =>
    error instanceof GitError && error.exitCode === 1 ? '' : Promise.reject(error),
  );
  return new Map(
    [...listing.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g)].map(([, key, value]) => [key!, value ?? 'true']),
  );
}

export function isOn(value: string | undefined): boolean {
  return /^(true|yes|on|-?[1-9]\d*)$/i.test(value ?? '');
}

/** Variables that give git these settings, in place of any that it would inherit that way. */
export function settingsEnv(settings: [string, string][]): Record<string, string> {
  const env: Record<string, string> = { GIT_CONFIG_COUNT: String(settings.length) };
  for (const [n, [key, value]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${n}`] = key;
    env[`GIT_CONFIG_VALUE_${n}`] = value;
  }
  return env;
}

/** Lines to add to a git configuration file. */
export function settingsText(settings: Iterable<[string, string]>): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const lines = [...settings].map(([name, value]) => {
    const [, section, subsection, key] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(name)!;
    return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${key} = ${quoted(value)}\n`;
  });
  return lines.join('');
}
