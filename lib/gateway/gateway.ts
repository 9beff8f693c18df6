import { keyIn, type ResolvedModel, resolveModel } from '../../domain/models/providers';
import { attempt } from './attempt';
import { Circuit } from './circuit';
import { describe, Failure, giveUp, type ModelFailure } from './failure';
import { Prices } from './prices';
import { Slots, waitForSlot } from './slots';
import { type Gateway, GatewayError, type ModelReply, type ModelRequest, type Piece } from './types';

/** How often one request asks the same model again after a broken stream. */
const REPEATS = 2;
const SETTLE_GRACE_MS = 100;

/** What all requests to one model share. */
interface Lane {
  slots: Slots;
  circuit: Circuit;
}

/** One request's dealings with one of its models. */
interface Route extends Lane {
  model: ResolvedModel;
  key?: string;
  prices: Prices;
  repeatsLeft: number;
  withReasoning: boolean;
  /** Set once this request has given the model up. */
  failure?: Failure;
}

export function createGateway(): Gateway {
  const lanes = new Map<string, Lane>();
  const prices = new Prices();

  function routeTo(name: string, { config, env }: ModelRequest): Route {
    const model = resolveModel(name, config);
    const key = keyIn(model.keyVariables, env);
    // A corrected address or key starts afresh.
    const identity = JSON.stringify([name, model.baseUrl, model.model, key]);
    const lane = lanes.get(identity) ?? { slots: new Slots(), circuit: new Circuit() };
    lanes.set(identity, lane);
    lane.slots.resize(model.slots);
    return { ...lane, model, key, prices, repeatsLeft: REPEATS, withReasoning: true, failure: keyFailure(model, key) };
  }

  return {
    async complete(request) {
      if (request.models.length === 0) throw new GatewayError('bad-request', 'The request names no model.');
      const routes = [...new Set(request.models)].map((name) => routeTo(name, request));
      return unlessAborted(answer(request, routes), request.signal);
    },
  };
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
    if (!first) throw giveUp(blocked);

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
  const { model, key, withReasoning } = route;
  const passage = route.circuit.enter();
  let passedOn = false;
  const onOutput = (piece?: Piece): void => {
    passage.answering();
    if (!piece || !request.onPiece) return;
    passedOn = true;
    request.onPiece(piece, model.name);
  };
  try {
    const attempted = await attempt({ request, model, key, withReasoning, onOutput }, route.prices);
    if ('reply' in attempted) {
      passage.succeeded();
      return attempted.reply;
    }
    const { failure, began } = attempted;
    passage.failed(failure, request.config.gateway.cooldown);
    if (passedOn) throw giveUp([{ model, key, failure }]);
    const broken = began && failure.kind === 'outage' && !failure.overdue;
    if (failure.staleReasoning && withReasoning) route.withReasoning = false;
    else if (broken && route.repeatsLeft > 0) route.repeatsLeft--;
    else route.failure = failure;
    return undefined;
  } finally {
    passage.leave();
  }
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
