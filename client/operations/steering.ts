import type { z } from 'zod';
import { cancelRun, sendSignal } from '../control';
import type { Attachment } from '../types';
import { operation, type OnRun, type Zod } from './operation';

const questionId = (z: Zod): z.ZodString => z.string('expected the id of the question that was read').min(1);

export const STEERING = {
  approve: operation({
    route: 'POST /runs/:run/approve',
    who: 'owner',
    fields: (z) => ({ question: questionId(z), text: z.string().optional() }),
    perform: (connections, { run, ...answer }: OnRun<{ question: string; text?: string }>) =>
      sendSignal(connections, run, 'approve', answer),
  }),

  /** With no `question` it is a note, unless `note` is false. */
  reply: operation({
    route: 'POST /runs/:run/reply',
    who: 'owner',
    fields: (z) => ({ question: questionId(z).optional(), text: z.string(), note: z.boolean().optional() }),
    takesImages: true,
    perform: (
      connections,
      { run, ...reply }: OnRun<{ question?: string; text: string; note?: boolean; attach?: Attachment[] }>,
    ) => sendSignal(connections, run, 'reply', { ...reply, note: (reply.note ?? !reply.question) || undefined }),
  }),

  pause: operation({
    route: 'POST /runs/:run/pause',
    who: 'owner',
    fields: () => ({}),
    perform: (connections, { run }: OnRun) => sendSignal(connections, run, 'pause', {}),
  }),

  resume: operation({
    route: 'POST /runs/:run/resume',
    who: 'owner',
    fields: (z) => ({ question: questionId(z).optional() }),
    perform: (connections, { run, question }: OnRun<{ question?: string }>) =>
      sendSignal(connections, run, 'resume', { question }),
  }),

  cancel: operation({
    route: 'POST /runs/:run/cancel',
    who: 'owner',
    fields: () => ({}),
    perform: (connections, { run }: OnRun) => cancelRun(connections, run),
  }),
};
