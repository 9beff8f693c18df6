import { useLayoutEffect } from 'preact/hooks';
import { messageOf } from '../../../domain/errors';
import type { Receipt } from '../../../domain/questions/questions';
import type { RunView } from '../../../domain/run/run-view';
import { post, runPath } from './api';
import type { Comment } from './diff/comments';
import type { Written } from './drafts';
import { useKept } from './kept';

export interface Outgoing extends Partial<Written> {
  signal: 'approve' | 'resume' | 'reply';
  question?: string;
  /** Those that the text was made of. */
  comments?: Comment[];
}

interface Attempt {
  key: string;
  outgoing: Outgoing;
  state: 'sending' | 'failed' | 'received';
  error?: string;
  receipt?: Receipt;
}

export interface Sending {
  busy: boolean;
  /** Why the latest signal is not known to have arrived. */
  error?: string;
  /** What came of it, for as long as nothing has happened since. */
  receipt?: Receipt;
  send: (outgoing: Outgoing) => void;
}

/** Begins the key of each signal that this tab sends. `randomUUID` would need https. */
const TAB = crypto.getRandomValues(new Uint32Array(3)).join('-');
let sent = 0;

export function isFromHere({ key }: Receipt): boolean {
  return key?.startsWith(TAB) ?? false;
}

/**
 * Sends a signal once, however often it must be tried: another try has the same key. Its receipt may come as the
 * response, or in the run's own list when the response is lost. `onReceipt` is called for whichever is first.
 */
export function useSending(run: RunView, onReceipt: (outgoing: Outgoing, receipt: Receipt) => void): Sending {
  const [attempt, change] = useKept<Attempt | undefined>(`sending ${run.runId}`, undefined);
  const update = (key: string, news: Partial<Attempt>): void =>
    change((now) => (now?.key === key && now.state !== 'received' ? { ...now, ...news } : now));
  const receipt = attempt && (run.signals.find(({ key }) => key === attempt.key) ?? attempt.receipt);

  useLayoutEffect(() => {
    if (!attempt || !receipt || attempt.state === 'received') return;
    update(attempt.key, { state: 'received' });
    onReceipt(attempt.outgoing, receipt);
  });

  function send(outgoing: Outgoing): void {
    if (attempt?.state === 'sending') return;
    const again = attempt?.state === 'failed' && isSame(attempt.outgoing, outgoing);
    const key = again ? attempt.key : `${TAB}.${++sent}`;
    const { signal, question, text, images = [] } = outgoing;
    change(() => ({ key, outgoing, state: 'sending' }));
    post<Receipt>(runPath(run.runId, signal), { question, text, key }, images).then(
      (result) => update(key, { receipt: result }),
      (error: unknown) => update(key, { state: 'failed', error: messageOf(error) }),
    );
  }

  const { question = run.question?.id } = attempt?.outgoing ?? {};
  return {
    busy: attempt?.state === 'sending',
    error: attempt?.state === 'failed' && question === run.question?.id ? attempt.error : undefined,
    receipt: receipt && isLatest(receipt, run) ? receipt : undefined,
    send,
  };
}

function isSame(a: Outgoing, b: Outgoing): boolean {
  const gist = ({ images = [], ...rest }: Outgoing): string => JSON.stringify([rest, images.map(({ url }) => url)]);
  return gist(a) === gist(b);
}

function isLatest({ at, message }: Receipt, run: RunView): boolean {
  const answered = run.messages?.some(({ id, answer }) => id === message && answer);
  const since = [run.signals.at(-1)?.at, run.question?.openedAt, run.endedAt];
  return !answered && since.every((time) => !time || time <= at);
}
