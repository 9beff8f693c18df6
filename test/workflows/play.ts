// Plays the real workflow from a seed, as the person and as chance. The suite that imports this mocks Temporal's SDK.
import type { Sides } from '../../domain/models/sides';
import type { Question } from '../../domain/questions/questions';
import type { RunInput, SignalName, SignalPayload } from '../../domain/questions/signals';
import type { Subject } from '../../domain/review/subject';
import { firstEvents, type FollowUp } from '../../domain/run/inherit';
import type { RunRecord } from '../../domain/run/record';
import { septet } from '../../workflows';
import { ContinueAsNew, Execution } from './temporal';
import { Dice, World } from './world';

/** From here on, a seed's first run is a review. */
const FIRST_REVIEW = 151;
const MAX_MOVES = 50_000;

type Sent = SignalPayload & { signal: SignalName; words?: true };

export interface Played {
  world: World;
  input: RunInput;
  sent: Sent[];
  cancelled: boolean;
  executions: number;
  /** For a follow-up: the runs before it, oldest first, and what it was asked for. */
  earlier: Played[];
  followUp?: FollowUp;
}

/** A run, and for some seeds up to two follow-ups, each of the one before. */
export async function playLine(seed: number): Promise<Played[]> {
  const dice = new Dice(seed);
  const line = [await play(dice, [], seed >= FIRST_REVIEW ? subjectOf(dice) : undefined)];
  while (line.length < 3 && !line[0]!.input.solo && dice.chance(0.55)) line.push(await play(dice, [...line]));
  return line;
}

function subjectOf({ chance }: Dice): Subject {
  const sides: Sides = { independence: 'lab', authors: ['a'], parties: [{ party: 'a', seats: ['code'] }] };
  const pull = { repo: 'repo', number: 1, url: 'url', post: chance(0.5), earlier: [] };
  return { commit: 'theirs', name: 'topic', described: chance(0.5), excuses: [], by: 'me', sides, pull };
}

function followUpOf({ chance }: Dice, { end, work }: RunRecord): FollowUp {
  const merge = chance(0.5) ? { commit: 'main', name: 'main' } : undefined;
  const given = { parent: 'run', by: 'me', from: end!.commit ?? work.head ?? 'base', merge };
  if (end!.status === 'reviewed' && chance(0.7)) return { ...given, fixes: true };
  if (end!.status !== 'delivered' || chance(0.35)) return { ...given, task: 'More.' };
  return { ...given, messages: merge && chance(0.7) ? [] : [{ about: 'A comment', text: 'Why?', by: 'them' }] };
}

async function play(dice: Dice, earlier: Played[], subject?: Subject): Promise<Played> {
  const { chance, pick } = dice;
  const record = earlier.at(-1)?.world.record;
  const followUp = record && followUpOf(dice, record);
  const first = record && firstEvents({ runId: 'run', task: 'A task', base: 'base', record }, followUp);
  const world = new World(dice, ` in run ${earlier.length}`, subject ? [{ type: 'under-review', ...subject }] : first);
  const hasTask = !followUp || followUp.task !== undefined;
  const input: RunInput = {
    ...{ runId: 'run', title: 'A task', host: 'host' },
    ...pick([{}, {}, { approvedBy: 'me' }, { approvedBy: 'me' }, { solo: !followUp }]),
    ...(hasTask && chance(0.25) && { kind: 'quick', approvedBy: 'me', solo: false }),
    ...(subject && { kind: 'review', approvedBy: 'me', solo: false }),
    historyLimit: pick([1, 1, 60, 1000]),
  };
  const odds = { words: pick([0, 0.002, 0.01]), cancel: pick([0, 0, 0, 0.003]), restart: pick([0, 0.01]) };
  const played: Played = { world, input, sent: [], cancelled: false, executions: 0, earlier, followUp };
  const { sent } = played;

  let execution!: Execution;
  const start = (given: RunInput) => {
    execution = new Execution(`execution${++played.executions}`, world.activities);
    execution.start(() => septet(given));
  };
  const send = ({ signal, words, ...payload }: Sent) => {
    const key = `key${sent.length}`;
    sent.push({ ...payload, signal, words, key });
    execution.handlers.get(signal)!({ ...payload, key, sender: 'me' });
  };
  const saying = (signal: SignalName, extra: SignalPayload = {}): Sent => ({
    ...{ signal, text: `Words ${sent.length} in run ${earlier.length}.`, words: true },
    ...extra,
  });
  const answersTo = ({ id: question, kind, actions }: Question): Sent[] => [
    ...(Object.keys(actions) as SignalName[]).flatMap((signal) => [
      ...(signal === 'reply' ? [] : Array(3).fill({ signal, question })),
      saying(signal, { question }),
    ]),
    ...(kind === 'notes' ? [{ signal: 'reply', question, text: 'drop' }] : []),
    ...(actions.reply?.includes('"accept"') ? Array(3).fill({ signal: 'reply', question, text: 'accept' }) : []),
  ];
  const stray = (): Sent =>
    pick([
      saying('reply'),
      saying('reply', { note: true }),
      saying('approve'),
      { signal: 'approve', question: 'q1' },
      { signal: 'pause' },
      pick([saying('pause'), { signal: 'resume' }]),
    ]);

  start(input);
  for (let moves = 0; moves < MAX_MOVES; moves++) {
    await execution.settle();
    const { ended, ready } = execution;
    const last = world.events.findLast(({ type }) => type !== 'signalled');
    // The moments around a verdict or a question are few among all, and are where words get lost.
    const isCritical = [
      'planned',
      'plan-checked',
      'gated',
      'validated',
      'stage-passed',
      'answer-checked',
      'answer-passed',
    ].includes(last?.type ?? '');
    const allTaken = () => world.events.filter(({ type }) => type === 'signalled').length === sent.length;
    if (ended?.error instanceof ContinueAsNew) start(ended.error.input as RunInput);
    else if (ended && !world.record.end) throw ended.error;
    else if (ended) return played;
    else if (sent.length < 25 && chance(odds.words * (isCritical ? 4 : 1))) send(stray());
    else if (!played.cancelled && chance(odds.cancel * (last?.type === 'ruled' ? 50 : 1))) {
      played.cancelled = true;
      execution.root.cancel();
    } else if (chance(odds.restart) && allTaken()) {
      // As after an upgrade, or a workflow that was terminated.
      start({ ...input, previous: execution.runId, cancel: played.cancelled });
    } else if (ready.length > 0 && chance(0.98)) ready.splice(Math.floor(dice.roll() * ready.length), 1)[0]!();
    else {
      const question = world.record.questions.open?.question;
      if (question && !played.cancelled) send(pick(answersTo(question)));
      else if (ready.length === 0) throw new Error('The run waits, and asks nothing.');
    }
  }
  throw new Error('The run does not end.');
}
