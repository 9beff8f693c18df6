import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cancellationDetails } from '@temporalio/activity';
import type { Trigger, Outcome, Turn } from '../../domain/run/assignment';
import type { RunEvent } from '../../domain/run/journal';
import type { Entry } from '../../domain/run/transcript';
import { keyed } from '../../infra/store/journal';
import type { Claim, Progress } from '../../infra/store/transcripts';
import { GatewayError } from '../../lib/gateway/types';
import { createToolbox } from '../../lib/tools/toolbox';
import { appendEvents, type RunContext } from '../run/context';
import { rememberForBase } from '../run/remember';
import { commonBrief, joinSections, personsWords, section } from './brief';
import { specOf, type SeatTool } from './calls';
import { retryWhileDatabaseDown } from './database-retry';
import { dutyOf } from './duties';
import type { Duty, DutyContext, Section } from './duty';
import { dutyContext } from './duty-context';
import { runLoop } from './loop';
import { modelFor } from './model';
import { readMessagesTool } from './read-messages';
import { openSeatWorkspace, type SeatWorkspace } from './seat-workspace';
import { Transcript } from './transcript';

/** After these, the seat has its full number of steps again. Each is bounded by a limit of its own, or is the person's word. */
const FRESH_STEPS: (Trigger | undefined)[] = ['red', 'concerns', 'amended', 'told', 'go-on'];

const RESTARTED = section(
  'Your earlier attempt was lost',
  'Its checkout is gone, with your latest edits. See what this one holds, and go on from there.',
);

/** One turn of an assignment, as a long-running activity. A retry resumes at the step where the last attempt stopped. */
export async function takeTurn(context: RunContext, turn: Turn): Promise<Outcome> {
  const { assignment } = turn;
  const { stage, round, agent } = assignment;
  const given = dutyContext(context, assignment, { epoch: () => claim.epoch, seen: () => transcript.seen });
  const duty: Duty = dutyOf(given);
  const { title, phase } = duty;
  const [claim] = await Promise.all([
    context.store.transcripts.claim(context.runId, { ...assignment, title, stage, agent }),
    appendEvents(context, { type: 'phase', phase, stage, round: stage && round }),
    assignment.duty === 'code' && rememberForBase(context),
  ]);
  const transcript = new Transcript(claim.entries);
  const known = transcript.outcomes.get(turn.number);
  if (known) return known;

  const opened = await openSeatWorkspace(context, duty, transcript, claim.epoch);
  try {
    return await new TurnAttempt({ context, turn, given, duty, opened, claim, transcript }).work();
  } finally {
    // Jobs outlive a crash, a restart and a wait for the person, but not a cancel.
    if (cancellationDetails()?.cancelRequested) await opened.workspace.stop();
    else opened.workspace.detach();
  }
}

interface Parts {
  context: RunContext;
  turn: Turn;
  given: DutyContext;
  duty: Duty;
  opened: SeatWorkspace;
  claim: Claim;
  transcript: Transcript;
}

class TurnAttempt {
  constructor(private readonly parts: Parts) {}

  async work(): Promise<Outcome> {
    const { context, turn, duty, opened, claim, transcript } = this.parts;
    const { area, config, env, signal, runId } = context;
    const { workspace } = opened;
    const { access, install = false, warm } = duty.checkout;
    const toolbox = createToolbox({ workspace, config, env, access, install, fence: () => claim.check() });
    const messages = readMessagesTool(async () => (await context.store.record(runId)).messages.all);
    const tools = [...toolbox.tools, messages, ...duty.tools(workspace)];
    const spender = { runId, assignment: turn.assignment.id, seat: turn.assignment.seat, epoch: claim.epoch };
    const longCache = turn.assignment.duty === 'code';
    const [model] = await Promise.all([
      modelFor(context, { spender, transcript, longCache, onWait: (reason) => void this.showWait(reason) }),
      this.begin(tools),
    ]);
    if (warm) workspace.warmUp();

    let ending = await runLoop({
      ...{ transcript, tools, model, signal },
      recalls: toolbox.recalls,
      redact: area.redact,
      save: (doing) => this.save('working', doing),
      reopen: (summary) => this.opening(tools, section('Your notes from the conversation before this one', summary)),
    }).catch(async (error: unknown) => {
      if (error instanceof GatewayError) await this.showWait(`waiting for a provider: ${error.message}`);
      throw error;
    });
    if (ending.outcome.kind === 'limit' && ending.outcome.limit !== 'money' && duty.giveUp) {
      ending = await duty.giveUp(ending.outcome.reason ?? '', workspace);
    }

    const { outcome, events } = ending;
    const done = outcome.kind === 'submitted';
    // A retry that finds the outcome stored touches nothing, so jobs must have ended by then.
    if (done) await workspace.stop();
    transcript.add({ kind: 'outcome', turn: turn.number, outcome });
    await this.save(done ? 'done' : 'waiting', done ? 'submitted' : WAITS[outcome.kind], events);
    if (done && turn.assignment.duty !== 'code') await workspace.remove();
    return outcome;
  }

  /** Opens the conversation, or tells the seat what has happened since its last turn. */
  private async begin(tools: SeatTool[]): Promise<void> {
    const { context, turn, duty, opened, transcript } = this.parts;
    const { record, config } = context;
    const earlier = transcript.turn;
    const goesOn = earlier && (earlier.number === turn.number || !FRESH_STEPS.includes(turn.trigger));
    const lastStep = goesOn ? earlier.lastStep : transcript.step + config.limits.steps;
    if (!transcript.opening || opened.lost) transcript.add(await this.opening(tools, opened.lost && RESTARTED));
    else if (earlier?.number !== turn.number) {
      const told = (turn.trigger && (await duty.tell?.(turn.trigger, opened.workspace))) ?? [];
      const goOn =
        turn.trigger === 'go-on' &&
        'You had reached a limit, and the person lets you go on. Change what was not working.';
      const words = personsWords(record.messages.all.slice(earlier?.heard));
      const text = context.area.redact(joinSections([words, ...told, goOn]));
      const steps = `Step ${transcript.step + 1} of ${lastStep}.`;
      if (text) transcript.addAside(words ? steps : `${text}\n\n${steps}`);
      if (words) transcript.say(text);
    }
    if (earlier?.number === turn.number) return;
    transcript.add({ kind: 'turn', number: turn.number, heard: record.messages.all.length, lastStep });
  }

  private async opening(tools: SeatTool[], carryOn: Section): Promise<Entry> {
    const { context, given, duty, opened, transcript } = this.parts;
    const system = ['common', duty.prompt].map((name) =>
      readFileSync(join(__dirname, 'prompts', `${name}.md`), 'utf8'),
    );
    const steps = `Step ${transcript.step + 1} of ${transcript.turn?.lastStep ?? context.config.limits.steps}.`;
    const sections = await Promise.all([commonBrief(given), duty.brief(opened.workspace)]);
    const text = context.area.redact(joinSections([...sections.flat(), carryOn, steps]));
    return { kind: 'opening', system: system.join('\n'), tools: tools.map(specOf), text, place: opened.place };
  }

  private save(status: Progress['status'], doing: string, events: RunEvent[] = []): Promise<void> {
    const { context, claim, transcript } = this.parts;
    const entries = transcript.takeUnsaved();
    const progress = { status, step: transcript.step, doing };
    return retryWhileDatabaseDown(context.signal, () => claim.append(entries, progress, keyed(context.key, events)));
  }

  /** Only shown, so a failure to store it must not fail the work. */
  private showWait(doing: string): Promise<void> {
    const { claim, transcript } = this.parts;
    return claim.show({ status: 'waiting', step: transcript.step, doing }).catch(() => undefined);
  }
}

const WAITS: Record<Exclude<Outcome['kind'], 'submitted'>, string> = {
  delegate: 'waiting for the others',
  ask: 'waiting for your answer',
  limit: 'at a limit',
  parked: 'parked',
};
