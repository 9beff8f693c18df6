import type { z } from 'zod';
import { cancelRun, sendSignal } from '../control';
import type { Attachment } from '../types';
import { operation, type OnRun, type Zod } from './operation';

const questionId = (z: Zod): z.ZodString => z.string('expected the id of the question that was read').min(1);
const key = (z: Zod): z.ZodOptional<z.ZodString> => z.string().min(1).max(200).optional();

export const STEERING = {
  approve: operation({
    route: 'POST /runs/:run/approve',
    who: 'owner',
    fields: (z) => ({ question: questionId(z), text: z.string().optional(), key: key(z) }),
    perform: (connections, { run, ...answer }: OnRun<{ question: string; text?: string; key?: string }>) =>
      sendSignal(connections, run, 'approve', answer),
  }),

  /** With no `question` it is a note, unless `note` is false. */
  reply: operation({
    route: 'POST /runs/:run/reply',
    who: 'owner',
    fields: (z) => ({
      question: questionId(z).optional(),
      text: z.string(),
      note: z.boolean().optional(),
      key: key(z),
    }),
    takesImages: true,
    perform: (
      connections,
      {
        run,
        ...reply
      }: OnRun<{ question?: string; text: string; note?: boolean; key?: string; attach?: Attachment[] }>,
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
    fields: (z) => ({ question: questionId(z).optional(), key: key(z) }),
    perform: (connections, { run, ...answer }: OnRun<{ question?: string; key?: string }>) =>
      sendSignal(connections, run, 'resume', answer),
  }),

  cancel: operation({
    route: 'POST /runs/:run/cancel',
    who: 'owner',
    fields: () => ({}),
    perform: (connections, { run }: OnRun) => cancelRun(connections, run),
  }),
};
