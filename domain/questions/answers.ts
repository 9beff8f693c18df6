import { z } from 'zod';
import { readApproval, saysNothing } from './approval';
import { kindOf, needsAdmin, type Receipt, type Answer, type Decision, type Topic } from './questions';
import { MAX_ANSWER_LENGTH, type SignalName, type SignalPayload } from './signals';

export interface OpenQuestion {
  id: string;
  topic: Topic;
  /** False until its text is stored, where people can read it. */
  shown: boolean;
}

/** `sender` is missing when the payload names none. */
export interface Reading {
  receipt: Omit<Receipt, 'at' | 'sender'> & { sender?: string };
  answer?: Omit<Answer, 'by'>;
}

const Short = z.string().max(200);

// Strict, because a key that we do not know may hold an amendment, and must not pass for a bare approval.
const Payload = z.union([
  z.tuple([]).transform((): SignalPayload => ({})),
  z.tuple([z.null().or(z.undefined())]).transform((): SignalPayload => ({})),
  z.tuple([z.string()]).transform(([text]): SignalPayload => ({ text })),
  z
    .tuple([
      z
        .strictObject({
          question: Short,
          text: z.string(),
          note: z.boolean(),
          member: z.boolean(),
          sender: Short,
          key: Short,
        })
        .partial(),
    ])
    .transform(([payload]): SignalPayload => payload),
]);

const KEPT = 'Kept as a note, which Code, or the Architect before approval, must answer.';

const PAUSED = 'Paused: no model is asked again until resume. A step that is under way is finished first.';

const DETAILS: Record<Decision, string> = {
  approve: 'Approved.',
  resume: 'The run carries on.',
  reply: 'Passed on to the seats.',
  excuse: 'Excused. For any listed test that is left, the run asks again.',
  drop: 'Dropped.',
  accept: 'Accepted as it is.',
};

/** Decides what a signal does. It takes any arguments at all, and never throws. */
export function readSignal(signal: SignalName, args: unknown[], open: OpenQuestion | undefined): Reading {
  const parsed = Payload.safeParse(args);
  const { note: onlyNote, member, ...payload } = parsed.data ?? {};
  const { question, text } = payload;
  const receipt = { ...payload, signal, text: text?.slice(0, MAX_ANSWER_LENGTH) };
  const ignore = (detail: string): Reading => ({ receipt: { ...receipt, outcome: 'ignored', detail } });
  const note = (detail: string): Reading => ({ receipt: { ...receipt, outcome: 'noted', detail } });

  if (!parsed.success) return ignore('Not understood. Send nothing, a string, or {"question": "q1", "text": "…"}.');
  if (text && text.length > MAX_ANSWER_LENGTH) return ignore(`The text is over ${MAX_ANSWER_LENGTH} characters long.`);
  if (question !== undefined && question !== open?.id) {
    return ignore(`Question ${question} is not open${open ? `; ${open.id} is` : ''}, so this decided nothing.`);
  }
  const words = wordsIn(text);
  if (signal === 'pause')
    return words ? note(`${PAUSED} ${KEPT}`) : { receipt: { ...receipt, outcome: 'answered', detail: PAUSED } };
  if (!open || (!open.shown && !question)) {
    if (signal === 'reply' ? text?.trim() : words) return note(`No question was open. ${KEPT}`);
    return ignore('No question was open, so this decided nothing.');
  }

  const { id, topic } = open;
  const keptAsNote = note(
    `${KEPT} ${topic.kind === 'paused' ? 'The run stays paused' : `Question ${id} is still open`}.`,
  );
  if (onlyNote) return signal === 'reply' && text?.trim() ? keptAsNote : ignore('A note is a reply with text.');
  const answer = answerIn(signal, text, topic);
  if (!answer) return ignore(`That neither approves nor asks for anything, so question ${id} is still open.`);
  if (!kindOf(topic).takes.includes(answer.decision)) {
    if (answer.text) return keptAsNote;
    return ignore(`Question ${id} is not answered by ${signal}, and is still open.`);
  }
  const grants = answer.decision !== 'reply' && answer.decision !== 'resume';
  if (grants && !question && !(topic.kind === 'plan' && topic.revision === 1)) {
    return ignore(`This must name the question that you read: send {"question": "${id}"}, with any text as "text".`);
  }
  if (grants && member && needsAdmin(topic)) {
    return ignore(
      `Only an admin may approve this: it goes beyond the server's configuration. Question ${id} is still open.`,
    );
  }
  const detail = detailOf(topic, answer.decision);
  return { receipt: { ...receipt, question: id, outcome: 'answered', detail }, answer: { ...answer, question: id } };
}

function detailOf(topic: Topic, decision: Decision): string {
  if (topic.kind === 'plan' && decision === 'reply') return 'Taken as an amendment: the Architect revises the plan.';
  if (topic.kind === 'tests' && decision === 'reply') return 'Refused: no test is excused, and Code is told why.';
  if (topic.kind === 'findings' && decision === 'accept')
    return 'Accepted. For any listed finding that is left, the run asks again.';
  if (topic.kind === 'limit' && topic.raiseTo && decision === 'resume')
    return 'The run reads the configuration again, and goes on if that now allows it.';
  return DETAILS[decision];
}

/** The text, if it asks for anything. Whichever signal brings such words, they are kept. */
function wordsIn(text: string | undefined): string | undefined {
  return text === undefined || saysNothing(text) || readApproval(text).kind === 'approved' ? undefined : text;
}

function answerIn(
  signal: SignalName,
  text: string | undefined,
  topic: Topic,
): Omit<Answer, 'by' | 'question'> | undefined {
  if (signal === 'resume') return { decision: 'resume', text: wordsIn(text) };
  if (text === undefined) return signal === 'approve' ? { decision: 'approve' } : undefined;
  const words = text.trim();
  // To a seat's question, a bare "yes" is a real answer.
  if (topic.kind === 'seat') return words ? { decision: 'reply', text } : undefined;
  if (readApproval(text).kind === 'approved') return { decision: 'approve' };
  if (saysNothing(text)) return undefined;

  if (topic.kind === 'tests' && /^excuse\s/i.test(words)) {
    const lines = words
      .slice('excuse'.length)
      .split('\n')
      .map((line) => line.trim());
    return { decision: 'excuse', items: lines.filter(Boolean), text };
  }
  if (topic.kind === 'notes' && /^drop( all|([\s,]+N\d+)*)\.?$/i.test(words)) {
    return { decision: 'drop', items: words.toUpperCase().match(/N\d+/g) ?? undefined };
  }
  if (topic.kind === 'findings' && /^accept( all|([\s,]+F\d+)*)\.?$/i.test(words)) {
    return { decision: 'accept', items: words.toUpperCase().match(/F\d+/g) ?? undefined };
  }
  const acceptable = topic.kind === 'size' || (topic.kind === 'limit' && ['review', 'criteria'].includes(topic.limit));
  return acceptable && /^accept\.?$/i.test(words) ? { decision: 'accept' } : { decision: 'reply', text };
}
