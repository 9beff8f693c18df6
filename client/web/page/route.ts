import { useEffect, useState } from 'preact/hooks';
import { unlessFails } from '../../../domain/errors';
import type { Place } from './diff/files';

export const TABS = ['overview', 'plan', 'changes', 'review', 'evidence', 'logs', 'report'] as const;
export type Tab = (typeof TABS)[number];

/** `#/runs/<run>/<tab>/<item>?line=12`. Without a run, the page offers to start one. */
export interface Route {
  hash: string;
  runId?: string;
  tab: Tab;
  /** What the address names in the tab: a file, a finding, a criterion, a gate or a log. */
  item?: string;
  query: URLSearchParams;
}

export const NEW_RUN = '#/new';
export const NEW_REVIEW = '#/review';

export function runLink(runId: string, tab: Tab = 'overview', item?: string): string {
  return `#/runs/${runId}/${tab}${item ? `/${item.split('/').map(encodeURIComponent).join('/')}` : ''}`;
}

export function placeLink(runId: string, { path, line, old }: Place): string {
  return runLink(runId, 'changes', path) + (line ? `?line=${line}` : old ? `?old=${old}` : '');
}

export function placeIn({ item, query }: Route): Place | undefined {
  const number = (name: string): number | undefined => Number(query.get(name)) || undefined;
  return item ? { path: item, line: number('line'), old: number('old') } : undefined;
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [path = '', query] = hash.split('?');
  const [, runId, tab, ...steps] = path.split('/').slice(1);
  const item = unlessFails(() => decodeURIComponent(steps.join('/'))) || undefined;
  return {
    hash,
    runId,
    tab: TABS.find((known) => known === tab) ?? 'overview',
    item,
    query: new URLSearchParams(query),
  };
}
