import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Trigger, Turn } from '../../domain/run/assignment';
import type { Entry } from '../../domain/run/transcript';
import { joined } from '../../domain/text/text';
import { specOf } from '../../lib/tools/calls';
import { personsWords, section } from './brief';
import type { SeatTool } from './calls';
import type { Duty, DutyContext, Section } from './duty';
import type { HouseRules } from './house-rules';
import type { SeatWorkspace } from './seat-workspace';
import { surroundings } from './surroundings';
import { Transcript } from './transcript';

/** After these, the seat has its full number of steps again. Each is bounded by a limit of its own, or is the person's word. */
const FRESH_STEPS: (Trigger | undefined)[] = ['red', 'concerns', 'amended', 'doubted', 'told', 'go-on'];

const RESTARTED = section(
  'Your earlier attempt was lost',
  'Its checkout is gone, with your latest edits. See what this one holds, and go on from there.',
);

const GO_ON = 'You had reached a limit, and the person lets you go on. Change what was not working.';

export interface Conversation extends SeatWorkspace {
  context: DutyContext;
  duty: Duty;
  rules: HouseRules;
  tools: SeatTool[];
  transcript: Transcript;
  entriesOf(assignment: string): Promise<Entry[]>;
}

/** Opens the conversation, goes on with an earlier one, or tells the seat what has happened since its last turn. */
export async function beginTurn(conversation: Conversation, { number, trigger }: Turn): Promise<void> {
  const { context, duty, transcript, workspace, lost } = conversation;
  const { messages } = context.record;
  const last = transcript.turn;
  const goesOn = last && (last.number === number || !FRESH_STEPS.includes(trigger));
  const lastStep = goesOn ? last.lastStep : transcript.step + context.limits.steps;
  const tell = (heard: number, sections: Section[]): void => {
    const words = personsWords(messages.all.slice(heard));
    const text = context.area.redact(joined([...sections, words]));
    const steps = `Step ${transcript.step + 1} of ${lastStep}.`;
    if (text) transcript.addAside(words ? steps : `${text}\n\n${steps}`);
    if (words) transcript.say(text);
  };

  const earlier = transcript.opening ? undefined : await earlierConversation(conversation);
  if (earlier) {
    const text = `This goes on with the conversation of ${duty.continues?.assignment}.`;
    transcript.add({
      ...fixedParts(conversation),
      text,
      earlier: { messages: earlier.messages, fullness: earlier.fullness },
    });
    tell(earlier.heard, duty.continues?.brief ?? []);
  } else if (!transcript.opening || lost) transcript.add(await opening(conversation, lost && RESTARTED));
  else if (last?.number !== number) {
    tell(transcript.heard, [
      ...((trigger && (await duty.tell?.(trigger, workspace))) ?? []),
      trigger === 'go-on' && GO_ON,
    ]);
  }
  if (last?.number !== number) transcript.add({ kind: 'turn', number, heard: messages.all.length, lastStep });
}

export async function opening(conversation: Conversation, carryOn: Section): Promise<Entry> {
  const { context, duty, rules, transcript, workspace } = conversation;
  const steps = `Step ${transcript.step + 1} of ${transcript.turn?.lastStep ?? context.limits.steps}.`;
  const sections = await Promise.all([surroundings(context, rules, duty.checkout.commit), duty.brief(workspace)]);
  const text = context.area.redact(joined([...sections.flat(), carryOn, steps]));
  return { ...fixedParts(conversation), text, heard: context.record.messages.all.length };
}

function fixedParts({ context, duty, tools, place }: Conversation): Omit<Extract<Entry, { kind: 'opening' }>, 'text'> {
  const names = ['common', duty.prompt, ...(context.record.review ? ['review'] : [])];
  const prompts = names.map((name) => readFileSync(join(__dirname, 'prompts', `${name}.md`), 'utf8'));
  return { kind: 'opening', system: prompts.join('\n'), tools: tools.map(specOf), place };
}

/** Only one that had the same prompt and tools, and that speaks of the very checkout that the seat has now. */
async function earlierConversation(conversation: Conversation): Promise<Transcript | undefined> {
  const { continues } = conversation.duty;
  if (!continues) return undefined;
  const earlier = new Transcript(await conversation.entriesOf(continues.assignment));
  const parts = (from: Partial<ReturnType<typeof fixedParts>> = {}): string =>
    JSON.stringify([from.system, from.tools, from.place]);
  return parts(earlier.opening) === parts(fixedParts(conversation)) ? earlier : undefined;
}
