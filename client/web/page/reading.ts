import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Question } from '../../../domain/questions/questions';

/** A click this soon after a question appears was aimed at what stood there before. */
const SETTLE_MS = 800;

export interface Reading {
  /** The open question, once it is on the screen. Only this one can be answered. */
  shown?: Question;
  /** The open question, while it waits for the person to turn to it. */
  unread?: Question;
  settled: boolean;
  show: () => void;
  /** Tells that the person closed this question from this page, so the next one replaces nothing. */
  finish: (questionId: string) => void;
}

/** A question comes on screen by itself only if the person is neither reading another nor writing. */
export function useReading(open: Question | undefined, writing: boolean): Reading {
  const [readId, setReadId] = useState<string>();
  const [finishedId, finish] = useState<string>();
  const [settledId, setSettledId] = useState<string>();
  const free = !writing && (readId === undefined || readId === finishedId);

  useLayoutEffect(() => {
    if (open && free) setReadId(open.id);
  }, [open?.id, free]);

  useEffect(() => {
    const timer = setTimeout(() => setSettledId(readId), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [readId]);

  const onScreen = open?.id === readId;
  return {
    shown: onScreen ? open : undefined,
    unread: onScreen ? undefined : open,
    settled: settledId === readId,
    show: () => setReadId(open?.id),
    finish,
  };
}
