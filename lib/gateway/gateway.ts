import type { Extra } from '../../domain/models/presets';
import { keyIn, type ResolvedModel } from '../../domain/models/providers';
import type { Home } from '../../infra/home';
import { attempt } from './attempt';
import { Bills } from './bills';
import { Circuit } from './circuit';
import { describe, Failure, giveUp, type ModelFailure } from './failure';
import { type Native, nativeOf } from './history';
import { imagesIn } from './images';
import { ModelLists } from './model-lists';
import { Slots, waitForSlot } from './slots';
import { type Gateway, GatewayError, type ModelReply, type ModelRequest, type Piece } from './types';

/** How often one request asks the same model again after a broken stream. */
const REPEATS = 2;
const SETTLE_GRACE_MS = 100;

/** What all requests to one model share. */
interface Lane {
  name: string;
  slots: Slots;
  circuit: Circuit;
  bills: Bills;
  /** What this account may not ask for. */
  forbidden: Set<Extra>;
  /** Its refusals of requests that now wait for a standby. Each retry would pay for the same refusal. */
  refusals: Map<string, Failure>;
}

/** One request's dealings with one of its models. */
interface Route extends Lane {
  model: ResolvedModel;
  key?: string;
  repeatsLeft: number;
  leftOut: Set<Extra>;
  /** Set once this request has given the model up. */
  failure?: Failure;
  onFailure?: OnFailure;
}

type OnFailure = (model: ResolvedModel, kind: Failure['kind']) => void;

export interface WatchedGateway extends Gateway {
  /** For each model that has been asked, whether its circuit is open. */
  circuits(): Map<string, boolean>;
}

/** With a home, providers' lists of models are kept in it. */
export function createGateway(home?: Home, onFailure?: OnFailure): WatchedGateway {
  const lanes = new Map<string, Lane>();
  const lists = new ModelLists(home);

  async function routeTo(name: string, request: ModelRequest): Promise<Route> {
    const { config, env, messages } = request;
    const model = await lists.resolve(name, config, env);
    const key = keyIn(model.keyVariables, env);
    // A corrected address or key starts afresh.
    const identity = JSON.stringify([name, model.baseUrl, model.model, key]);
    const lane = lanes.get(identity) ?? {
      name,
      slots: new Slots(),
      circuit: new Circuit(),
      bills: new Bills(),
      forbidden: new Set(),
      refusals: new Map(),
    };
    lanes.set(identity, lane);
    lane.slots.resize(model.slots);
    const leftOut = new Set(lane.forbidden);
    const own = messages.filter((message) => message.role === 'assistant' && idOf(message.by) === idOf(model));
    if (lastNative(own)?.withoutImages) leftOut.add('images');
    const failure = keyFailure(model, key) ?? lane.refusals.get(stepOf(request));
    lane.refusals.delete(stepOf(request));
    return { ...lane, model, key, repeatsLeft: REPEATS, leftOut, failure, onFailure };
  }

  async function complete(request: ModelRequest): Promise<ModelReply> {
    if (request.models.length === 0) throw new GatewayError('bad-request', 'The request names no model.');
    const routes = await Promise.all([...new Set(request.models)].map((name) => routeTo(name, request)));
    // A refusal is paid for, and would be repeated at every step.
    const earlier = lastNative(request.messages)?.declinedBy ?? [];
    const lateness = ({ model }: Route): number => Number(earlier.includes(idOf(model)));
    const inOrder = routes.toSorted((a, b) => lateness(a) - lateness(b));
    const reply = await answer(request, inOrder).catch((error: unknown) => {
      const retried = error instanceof GatewayError && (error.kind === 'outage' || error.kind === 'rate-limit');
      for (const { failure, refusals } of retried ? routes : []) {
        if (failure?.reply?.finish === 'refused') refusals.set(stepOf(request), failure);
      }
      throw error;
    });
    const declined = obstacles(routes).filter(({ failure }) => failure.kind === 'declined' && !isEmpty(failure.reply));
    const { by } = reply.message;
    const declinedBy = [...earlier, ...declined.map(({ model }) => idOf(model))].filter((id) => id !== idOf(by));
    if (declinedBy.length > 0) Object.assign(reply.message.native as Native, { declinedBy: [...new Set(declinedBy)] });
    reply.warnings.push(
      ...declined.map(({ model, key, failure }) => `${describe(model, key, failure)}. ${by.name} took over.`),
    );
    return reply;
  }

  return {
    complete: (request) => unlessAborted(complete(request), request.signal),
    circuits: () => new Map([...lanes.values()].map(({ name, circuit }) => [name, circuit.refusal() !== undefined])),
  };
}

function idOf({ provider, model }: { provider: string; model: string }): string {
  return `${provider} ${model}`;
}

function stepOf({ conversationId, messages }: ModelRequest): string {
  return `${conversationId} ${messages.length}`;
}

function lastNative(messages: ModelRequest['messages']): Native | undefined {
  const last = messages.findLast((message) => message.role === 'assistant');
  return last && nativeOf(last);
}

/** After an abort the work only settles its reservation. A slow meter finishes that without the caller. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => void setTimeout(() => reject(signal.reason), SETTLE_GRACE_MS).unref();
    signal.addEventListener('abort', abort);
    work
      .finally(() => signal.removeEventListener('abort', abort))
      .then(resolve, (error: unknown) => reject(signal.aborted ? signal.reason : error));
  });
}

function keyFailure({ keyVariables }: ResolvedModel, key: string | undefined): Failure | undefined {
  if (!key) return keyVariables.length > 0 ? new Failure('bad-key', 'none is in the environment') : undefined;
  return /^[ -~]+$/.test(key) ? undefined : new Failure('bad-key', 'it holds a line break or a character beyond ASCII');
}

async function answer(request: ModelRequest, routes: Route[]): Promise<ModelReply> {
  const { signal, config } = request;
  const since = performance.now();
  for (;;) {
    signal.throwIfAborted();
    const blocked = obstacles(routes);
    const [first, ...standbys] = routes.filter((route) => !blocked.some(({ model }) => model === route.model));
    if (!first) {
      // With nobody else to ask, an empty answer is the caller's to deal with.
      const empty = blocked.map(({ failure }) => failure.reply).find(isEmpty);
      if (empty) return empty;
      throw giveUp(blocked);
    }

    let route = first;
    if (!first.slots.tryTake()) {
      request.onWait?.(`All of ${first.model.name}'s slots are busy; waiting for one.`);
      route = await waitForSlot({ first, standbys, since, patienceMs: config.gateway.queueWait, signal });
    }
    try {
      // The circuit may have opened during the wait.
      if (obstacle(route)) continue;
      if (route !== routes[0]) request.onWait?.(takeover(routes, route));
      const reply = await tryRoute(request, route);
      if (reply) return reply;
    } finally {
      route.slots.release();
    }
    // A request that is at fault would fare no better on a standby.
    const kind = routes[0]?.failure?.kind;
    if (kind === 'bad-request' || kind === 'overflow') throw giveUp(obstacles(routes.slice(0, 1)));
  }
}

/** Without a reply, the route has either been given up or is ready to be tried again. */
async function tryRoute(request: ModelRequest, route: Route): Promise<ModelReply | undefined> {
  const { model, key, leftOut } = route;
  const passage = route.circuit.enter();
  let passedOn = false;
  const onOutput = (piece?: Piece): void => {
    passage.answering();
    if (!piece || !request.onPiece) return;
    passedOn = true;
    request.onPiece(piece, model.name);
  };
  try {
    const attempted = await attempt({ request, model, key, leftOut, onOutput }, route.bills);
    if ('reply' in attempted) {
      const { reply } = attempted;
      passage.succeeded();
      if (reply.finish !== 'refused' && !isEmpty(reply)) return reply;
      const cause =
        reply.finish === 'refused' ? 'it refused to answer, or a safety filter stopped it' : 'its answer was empty';
      route.failure = new Failure('declined', cause, { reply });
      if (passedOn) throw giveUp(obstacles([route]));
      return undefined;
    }
    const { failure, began } = attempted;
    const extra = failure.refusedExtras?.find((it) => !leftOut.has(it) && (it !== 'images' || hasImages(request)));
    if (!extra) route.onFailure?.(model, failure.kind);
    if (!extra) passage.failed(failure, request.config.gateway.cooldown);
    if (passedOn) throw giveUp([{ model, key, failure }]);
    const broken = began && failure.kind === 'outage' && !failure.overdue;
    if (extra === 'summaries') route.forbidden.add(extra);
    if (extra) leftOut.add(extra);
    else if (broken && route.repeatsLeft > 0) route.repeatsLeft--;
    else route.failure = failure;
    return undefined;
  } finally {
    passage.leave();
  }
}

/** A host that is still warming up answers with nothing. */
function isEmpty(reply: ModelReply | undefined): boolean {
  return reply?.finish === 'done' && !reply.message.text && !reply.reasoning && reply.message.calls.length === 0;
}

function hasImages({ messages }: ModelRequest): boolean {
  return messages.some((message) => imagesIn(message).length > 0);
}

/** An open circuit knows how long the wait is, so it speaks for a failure that time may mend. */
function obstacle({ failure, circuit }: Route): Failure | undefined {
  return failure && !failure.temporary ? failure : (circuit.refusal() ?? failure);
}

function obstacles(routes: Route[]): ModelFailure[] {
  return routes.flatMap((route) => {
    const failure = obstacle(route);
    return failure ? [{ model: route.model, key: route.key, failure }] : [];
  });
}

function takeover(routes: Route[], standby: Route): string {
  const reasons = routes.slice(0, routes.indexOf(standby)).map((route) => {
    const failure = obstacle(route);
    return failure ? describe(route.model, route.key, failure) : `${route.model.name} has no free slot`;
  });
  return `${reasons.join('. ')}. Asking ${standby.model.name} instead.`;
}
