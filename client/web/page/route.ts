import { useEffect, useState } from 'preact/hooks';

export const TABS = ['overview', 'plan', 'changes', 'review', 'evidence', 'logs', 'report'] as const;
export type Tab = (typeof TABS)[number];

/** `#/runs/<run>/<tab>/<item>`. Without a run, the page offers to start one. */
export interface Route {
  runId?: string;
  tab: Tab;
  item?: string;
}

export const NEW_RUN = '#/new';
export const NEW_REVIEW = '#/review';

export function runLink(runId: string, tab: Tab = 'overview', item?: string): string {
  return `#/runs/${runId}/${tab}${item ? `/${item}` : ''}`;
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [, runId, tab, ...item] = hash.split('/').slice(1);
  return { runId, tab: TABS.find((known) => known === tab) ?? 'overview', item: item.join('/') || undefined };
}
