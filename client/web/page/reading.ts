import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Question, Receipt } from '../../../domain/questions/questions';
import type { RunView } from '../../../domain/run/run-view';
import { useKept } from './kept';
import { isFromHere } from './sending';

/** A click this soon after a question appears was aimed at what stood there before. */
const SETTLE_MS = 800;

export interface Reading {
  /** The open question, once it is on the screen. Only this one can be answered. */
  shown?: Question;
  /** The open question, while it waits for the person to turn to it. */
  unread?: Question;
  /** The question that was on the screen, if another tab, person or program has answered it since. */
  elsewhere?: { title: string; receipt: Receipt };
  settled: boolean;
  /** Turns to the open question, or to none. */
  show: () => void;
}

/** A question comes on screen by itself only if the person is neither reading another nor writing. */
export function useReading(run: RunView, writing: boolean): Reading {
  const open = run.question;
  const [readId, setReadId] = useKept<string | undefined>(`reading ${run.runId}`, undefined);
  const [settledId, setSettledId] = useState<string>();
  const receipt = run.signals.find(({ question, outcome }) => readId && question === readId && outcome === 'answered');
  const read = run.asked?.find(({ id }) => id === readId);
  const elsewhere = read && receipt && !isFromHere(receipt) ? { title: read.title, receipt } : undefined;
  const free = !writing && !elsewhere;
  const show = (): void => setReadId(() => open?.id);

  // Whoever comes back to a run reads it afresh, unless they left an answer half written.
  useLayoutEffect(() => void (writing || show()), []);
  useLayoutEffect(() => void (open && free && show()), [open?.id, free]);

  useEffect(() => {
    const timer = setTimeout(() => setSettledId(readId), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [readId]);

  const onScreen = open?.id === readId;
  return {
    shown: onScreen ? open : undefined,
    unread: onScreen ? undefined : open,
    elsewhere,
    settled: settledId === readId,
    show,
  };
}
