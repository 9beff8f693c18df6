import { cancellationDetails, Context } from '@temporalio/activity';
import type { Said } from '../../domain/questions/questions';
import type { Outcome, Turn } from '../../domain/run/assignment';
import type { RunEvent } from '../../domain/run/journal';
import type { Entry } from '../../domain/run/transcript';
import { keyed } from '../../infra/store/journal';
import type { Claim, Progress } from '../../infra/store/transcripts';
import { gateLogs } from '../../lib/gate/logs';
import { routeBy } from '../../lib/gateway/proxy';
import { GatewayError } from '../../lib/gateway/types';
import { openMcpTools, type McpTools } from '../../lib/tools/mcp/toolsets';
import { createToolbox } from '../../lib/tools/toolbox';
import { appendEvents, type RunContext } from '../run/context';
import { CODE_WORKSPACE } from '../run/deliver';
import { retryDelayMs } from '../run/durably';
import { rememberForBase } from '../run/remember';
import { section } from './brief';
import { beginTurn, opening } from './conversation';
import { retryWhileDatabaseDown } from './database-retry';
import { dutyOf } from './duties';
import type { Duty, DutyContext } from './duty';
import { dutyContext } from './duty-context';
import { HouseRules } from './house-rules';
import { keepingImages } from './images';
import { LiveDiff } from './live-diff';
import { runLoop } from './loop';
import { modelFor } from './model';
import { OverDay } from './over-limit';
import { readMessagesTool } from './read-messages';
import { openSeatWorkspace, type SeatWorkspace } from './seat-workspace';
import { latestRecord, Paused, STEERED } from './steering';
import { Transcript } from './transcript';

/** One turn of an assignment, as a long-running activity. A retry resumes at the step where the last attempt stopped. */
export async function takeTurn(context: RunContext, turn: Turn): Promise<Outcome | 'paused'> {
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
  const live = duty.checkout.name === CODE_WORKSPACE ? new LiveDiff(context, opened.workspace) : undefined;
  let mcp: McpTools | undefined;
  try {
    const { config, env, signal, area } = context;
    mcp = await openMcpTools({
      ...{ config, env, signal, seat: assignment.seat, redact: area.redact, fence: () => claim.check() },
      route: routeBy(env),
      stored: transcript.opening?.tools,
      // The loop stores each result before it starts the next call.
      cutOff: transcript.owed[0]?.id,
    });
    return await work({ context, turn, given, duty, opened, claim, transcript, mcp, live });
  } finally {
    await Promise.all([mcp?.close(), live?.finish()]);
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
  mcp: McpTools;
  live?: LiveDiff;
}

async function work(parts: Parts): Promise<Outcome | 'paused'> {
  const { context, turn, given, duty, opened, claim, transcript, mcp, live } = parts;
  const { area, config, env, signal, runId } = context;
  const { workspace } = opened;
  const save = (status: Progress['status'], doing: string, events: RunEvent[] = []): Promise<void> => {
    const entries = transcript.takeUnsaved();
    const progress = { status, step: transcript.step, doing };
    return retryWhileDatabaseDown(signal, () => claim.append(entries, progress, keyed(context.key, events)));
  };
  /** Only shown, so a failure to store it must not fail the work. */
  const showWait = (doing: string, retryAt?: Date): Promise<void> =>
    claim.show({ status: 'waiting', step: transcript.step, doing, retryAt }).catch(() => undefined);

  const { access, install = false, warm } = duty.checkout;
  const lastGate = context.record.gates.all.at(-1);
  const gate = { commands: context.record.setup.commands, logs: () => (lastGate ? gateLogs(area, lastGate) : []) };
  const toolbox = createToolbox({ workspace, config, env, access, install, gate, fence: () => claim.check() });
  const latest = latestRecord(context);
  const said = async (): Promise<readonly Said[]> => (await latest()).messages.all;
  const messages = readMessagesTool(said);
  const rules = await HouseRules.of(area.repository, area.base);
  const general = [...toolbox.tools, ...mcp.tools].map((tool) =>
    keepingImages(live?.following(tool) ?? tool, context.store.blobs, runId),
  );
  const tools = [...rules.along(general, transcript), messages, ...rules.before(duty, workspace, transcript)];
  const entriesOf = (id: string): Promise<Entry[]> => context.store.transcripts.entries(runId, id);
  const conversation = { ...opened, context: given, duty, rules, tools, transcript, entriesOf };
  const spender = claim.spender(turn.assignment.seat);
  const longCache = turn.assignment.duty === 'code';
  const [model] = await Promise.all([
    modelFor(context, { spender, transcript, longCache, latest, onWait: (reason) => void showWait(reason) }),
    beginTurn(conversation, turn),
  ]);
  if (warm) workspace.warmUp();
  // Agents' work may have been merged since, or the checkout lost.
  if (transcript.step > 0) live?.soon();

  let ending = await runLoop({
    ...{ transcript, tools, model, signal },
    recalls: toolbox.recalls,
    said: STEERED.includes(turn.assignment.duty) ? said : undefined,
    redact: area.redact,
    save: (doing) => save('working', doing),
    reopen: (summary) => opening(conversation, section('Your notes from the conversation before this one', summary)),
  }).catch(async (error: unknown) => {
    if (error instanceof GatewayError) {
      const retryAt = new Date(Date.now() + retryDelayMs(error, Context.current().info.attempt));
      await showWait(`waiting for a provider: ${error.message}`, retryAt);
    }
    if (error instanceof OverDay) await showWait("waiting for the day's money");
    if (!(error instanceof Paused)) throw error;
    await showWait('paused');
  });
  if (!ending) return 'paused';
  if (ending.outcome.kind === 'limit' && ending.outcome.limit !== 'money' && duty.giveUp) {
    ending = await duty.giveUp(ending.outcome.reason ?? '', workspace);
  }

  const { outcome, events } = ending;
  const done = outcome.kind === 'submitted';
  // A retry that finds the outcome stored touches nothing, so jobs must have ended by then.
  if (done) await Promise.all([workspace.stop(), live?.withdraw()]);
  transcript.add({ kind: 'outcome', turn: turn.number, outcome });
  await save(done ? 'done' : 'waiting', done ? 'submitted' : WAITS[outcome.kind], events);
  if (done && turn.assignment.duty !== 'code') await workspace.remove();
  return outcome;
}

const WAITS: Record<Exclude<Outcome['kind'], 'submitted'>, string> = {
  delegate: 'waiting for the others',
  ask: 'waiting for your answer',
  limit: 'at a limit',
  parked: 'parked',
};
