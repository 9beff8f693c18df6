import { useCallback, useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../domain/errors';
import type { Written } from './drafts';
import { inPageWords } from './page-words';

/** On a shared server there is none: that knows the browser by a cookie. */
const token = new URLSearchParams(location.search).get('token');
export const isSignedIn = !token;

/** Paths are relative, so that the page also works behind an editor's port forwarding. */
async function request(path: string, init: RequestInit): Promise<string> {
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(typeof init.body === 'string' && { 'content-type': 'application/json' }),
  };
  const noAnswer = (): never => {
    const advice = isSignedIn ? 'Runs go on.' : 'If septet web has stopped, start it again; runs go on without it.';
    const doubt = init.method === 'POST' ? ' It may have taken the request first.' : '';
    throw new Error(`The workspace does not answer.${doubt} ${advice}`);
  };
  const response = await fetch(`api/${path}`, { ...init, headers }).catch(noAnswer);
  if (response.ok) return response.text().catch(noAnswer);
  // What is not JSON comes from a proxy in between.
  const { error = noAnswer() } = (await response.json().catch(noAnswer)) as { error?: string };
  throw new Error(inPageWords(error));
}

export async function post<T>(path: string, fields: object = {}, images: Written['images'] = []): Promise<T> {
  const form = new FormData();
  form.set('json', JSON.stringify(fields));
  for (const { file } of images) form.append('attach', file);
  return JSON.parse(
    await request(path, { method: 'POST', body: images.length > 0 ? form : JSON.stringify(fields) }),
  ) as T;
}

/** For what the browser fetches by itself. */
export function addressOf(path: string): string {
  return `api/${path}${token ? `?token=${token}` : ''}`;
}

export function runPath(runId: string, part?: string): string {
  return `runs/${encodeURIComponent(runId)}${part ? `/${part}` : ''}`;
}

export interface Remote<T> {
  /** The last good answer. It stays through an error, so that an outage takes nothing off the screen. */
  value?: T;
  error?: string;
  refresh: () => void;
}

const RETRY_MS = 2000;

/**
 * Reads a route, again every `every` milliseconds and whenever `version` changes. It polls because a browser
 * allows six connections to a host, which a stream for each tab would soon use up.
 */
export function useRemote<T>(path: string, { every, version }: { every?: number; version?: string } = {}): Remote<T> {
  const [state, setState] = useState<{ path: string; text?: string; value?: T; error?: string }>({ path });
  const [refreshes, setRefreshes] = useState(0);

  useEffect(() => {
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function read(): Promise<void> {
      let wait = every;
      try {
        const text = await request(path, { signal: stop.signal });
        const value = JSON.parse(text) as T;
        setState((old) => (old.path === path && old.text === text && !old.error ? old : { path, text, value }));
      } catch (error) {
        if (stop.signal.aborted) return;
        setState((old) => ({ ...(old.path === path ? old : { path }), error: messageOf(error) }));
        wait = RETRY_MS;
      }
      if (wait && !stop.signal.aborted) timer = setTimeout(read, wait);
    }
    void read();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [path, every, version, refreshes]);

  const refresh = useCallback(() => setRefreshes((count) => count + 1), []);
  return state.path === path ? { value: state.value, error: state.error, refresh } : { refresh };
}

/** Runs one request at a time. Its error is there to read until `cause`, what the request was made of, changes. */
export function useAction(cause?: string): { busy: boolean; error?: string; act: (work: () => Promise<void>) => void } {
  const [state, setState] = useState<{ busy: boolean; error?: string; cause?: string }>({ busy: false });
  function act(work: () => Promise<void>): void {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (failure) => setState({ busy: false, error: messageOf(failure), cause }),
    );
  }
  return { busy: state.busy, error: state.cause === cause ? state.error : undefined, act };
}
