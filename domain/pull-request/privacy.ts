import type { RunView } from '../run/run-view';

/** A shorter text, such as "approved" or "use tabs", may well turn up by chance. */
const SHORTEST_NOTE = 20;

export interface Private {
  /** Septet's home, and the person's. */
  septetHome: string;
  home: string;
  token?: string;
  runs: Pick<RunView, 'repo' | 'signals' | 'plan'>[];
}

/** Seats quote what they were told and what their commands print. This takes out what is not for a forge. */
export function withoutPrivate({ septetHome, home, token, runs }: Private): (text: string) => string {
  const signals = runs.flatMap((run) => run.signals);
  const notes = signals.flatMap(({ text = '' }) => (text.trim().length >= SHORTEST_NOTE ? text.trim() : []));
  const people = [...signals.map(({ sender }) => sender), ...runs.map(({ plan }) => plan?.approval?.by ?? '')];
  const folder = (path: string, within = ''): RegExp =>
    new RegExp(String.raw`(?<![\w.-])${literal(path)}${within}(?![\w-])`, 'g');
  const replacements: [string | RegExp, string][] = [
    ...(token ? [token] : []).map((secret): [string, string] => [secret, '[redacted]']),
    ...notes.map((note): [string, string] => [note, '[a private note]']),
    ...people.filter((name) => name.includes('@')).map((name): [string, string] => [name, 'a person']),
    [folder(septetHome, String.raw`/runs/[\w-]+/workspaces/[^/\s]+/[\w-]+`), '.'],
    [folder(septetHome), '$SEPTET_HOME'],
    ...runs.filter(({ repo }) => repo.startsWith('/')).map(({ repo }): [RegExp, string] => [folder(repo), '.']),
    ...(home.length > 1 ? [home] : []).map((path): [RegExp, string] => [folder(path), '~']),
  ];
  return (text) => replacements.reduce((rest, [found, put]) => rest.replaceAll(found, () => put), text);
}

function literal(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}
