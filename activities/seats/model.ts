import { setTimeout as sleep } from 'node:timers/promises';
import type { Charge } from '../../domain/models/conversation';
import { seatName, type Seat } from '../../domain/models/seats';
import { formTeam } from '../../domain/models/team';
import { clip } from '../../domain/text/text';
import { dollars, duration } from '../../domain/text/wording';
import { keyed } from '../../infra/store/journal';
import type { Spender } from '../../infra/store/transcripts';
import { GatewayError, type Meter, type ModelReply } from '../../lib/gateway/types';
import type { RunContext } from '../run/context';
import { retryWhileDatabaseDown } from './database-retry';
import { ImagesOfRun } from './images';
import { askIfHosted, OverLimit, refusalOfDay } from './over-limit';
import { Paused, type LatestRecord } from './steering';
import type { Transcript } from './transcript';

/** Output tokens for one reply, reasoning included. Each reply that is cut off doubles it, up to the model's cap. */
export const OUTPUT_TOKENS = 64_000;
const MAX_DOUBLINGS = 2;
const WAIT_FOR_ROOM_MS = 250;
const LONG_OUTAGE_MS = 10 * 60_000;

/** The Curator reads and compares. Every other seat has something to work out. */
export function effortFor(seat: Seat): string {
  return seat === 'curator' ? 'medium' : 'high';
}

interface Asker {
  spender: Spender;
  transcript: Transcript;
  /** Its conversation waits through gates and reviews. */
  longCache: boolean;
  latest: LatestRecord;
  onWait(reason: string): void;
}

/** A seat's line to its models: only those that independence allows, and only within the run's money. */
export async function modelFor(
  context: RunContext,
  { spender, transcript, longCache, latest, onWait }: Asker,
): Promise<() => Promise<ModelReply>> {
  const { gateway, config, env, signal, stopwatch, store, runId } = context;
  const models = await eligibleModels(context, spender.seat);
  const meter = await meterFor(context, spender, latest);
  const images = new ImagesOfRun(store.blobs, runId);
  const warned = new Set(context.record.warnings);
  return async () => {
    if (models.length === 0) {
      const seat = seatName(spender.seat);
      throw new GatewayError('bad-request', `No configured model may take the ${seat} seat. Add one under models.`);
    }
    const { system = '', tools = [] } = transcript.opening ?? {};
    const cuts = transcript.replies.filter(({ cut }) => cut).length;
    const askedAt = Date.now();
    try {
      const reply = await gateway.complete({
        ...{ config, env, models, meter, signal, system, tools },
        messages: await images.addTo(transcript.messages),
        readImage: images.read,
        maxOutputTokens: OUTPUT_TOKENS * 2 ** Math.min(cuts, MAX_DOUBLINGS),
        fitBudget: true,
        effort: effortFor(spender.seat),
        longCache,
        conversationId: `${runId}.${spender.seat}`,
        onWait(reason) {
          stopwatch.waitingSince(askedAt);
          onWait(reason);
        },
      });
      stopwatch.workingSince(Math.max(askedAt + 1, Date.now() - reply.workMs));
      const warnings = reply.warnings.filter((warning) => !warned.has(warning));
      if (warnings.length > 0) await store.journal.append(runId, keyed(context.key, [{ type: 'warned', warnings }]));
      for (const warning of warnings) warned.add(warning);
      return reply;
    } catch (error) {
      const waits = error instanceof GatewayError && (error.kind === 'outage' || error.kind === 'rate-limit');
      if (waits) stopwatch.waitingSince(askedAt);
      else stopwatch.workingSince(Date.now());
      if (waits) await tellOfLongOutage(context, spender, models[0]!, error).catch(() => undefined);
      throw error;
    }
  };
}

/** One notice for all the runs that wait for a model, and another each hour. */
async function tellOfLongOutage(
  { store, runId, key, area }: RunContext,
  { assignment }: Spender,
  model: string,
  { message }: GatewayError,
): Promise<void> {
  const waited = await store.spans.waitedForProviders(runId, key, assignment);
  if (waited < LONG_OUTAGE_MS) return;
  const text = `${model} has given no answer for ${duration(waited)}. ${clip(area.redact(message), 500)}`;
  await store.notices.post({ key: `outage ${model}`, runId, event: 'outage', message: text });
}

async function eligibleModels({ config, env, record, store, runId, key }: RunContext, seat: Seat): Promise<string[]> {
  const { sides, seats } = formTeam(config, env, record.sides);
  // A lab that was added in mid-run has its side on record before it says a word.
  const changed = JSON.stringify(sides);
  if (changed !== JSON.stringify(record.sides)) {
    await store.journal.append(
      runId,
      keyed(`${key}:${await store.transcripts.nextEpoch()}`, [{ type: 'seated', sides }]),
    );
  }
  return seats[seat];
}

async function meterFor(
  { store, runId, run, config, record, signal }: RunContext,
  spender: Spender,
  latest: LatestRecord,
): Promise<Meter> {
  const { charges } = store;
  const { spent = 0, allowed = Infinity } = run.options?.share ?? {};
  const ofPullRequest = Math.max(config.follow.usd, allowed) - spent;
  const limits = {
    usd: Math.max(Math.min(config.limits.usd, ofPullRequest), record.questions.allowed.usd),
    tokens: Math.max(config.limits.tokens, record.questions.allowed.tokens),
  };
  if (limits.usd !== run.limits.usd || limits.tokens !== run.limits.tokens) await store.runs.setLimits(runId, limits);
  await charges.writeOff(runId, spender.assignment);

  const refusal = ({ model, usd, tokens }: Charge): GatewayError => {
    const [cost, limit] =
      usd === null
        ? [`${tokens} tokens`, `${limits.tokens} tokens for models with no known price (limits.tokens)`]
        : [
            `$${usd.toFixed(2)}`,
            limits.usd === ofPullRequest
              ? `${dollars(limits.usd)}, which the pull request has left (follow.usd)`
              : `$${limits.usd} (limits.usd)`,
          ];
    const unit = usd === null ? 'tokens' : 'usd';
    return new OverLimit(`The next request to ${model} could take ${cost}, which would pass the limit of ${limit}.`, {
      [unit]: limits[unit] + config.limits[unit],
    });
  };
  return {
    async reserve({ usdIfBilled, ...charge }) {
      if (charge.usd === null && (await askIfHosted(charge.model, config, record.questions.allowed.unpriced))) {
        // Until it is known whether the provider sends bills, the request must fit both limits.
        if (usdIfBilled && (await charges.tokensFit(runId, charge.tokens))) charge.usd = usdIfBilled;
      }
      for (let othersUnderWay = true; ;) {
        // Every request passes here just before it is sent, however long it has waited for a slot or a provider.
        if ((await latest()).questions.paused) throw new Paused();
        const { id, overDay } = await store.day.reserve({ ...spender, owner: run.owner }, charge, config.limits);
        if (id) return { settle: (used) => retryWhileDatabaseDown(signal, () => charges.settle(id, used)) };
        if (!othersUnderWay) throw overDay ? refusalOfDay(charge, overDay, config) : refusal(charge);
        // Other seats have reserved their worst case, and will mostly use far less.
        othersUnderWay = await charges.anyReserved(runId);
        if (othersUnderWay) await sleep(WAIT_FOR_ROOM_MS, undefined, { signal });
      }
    },
  };
}
