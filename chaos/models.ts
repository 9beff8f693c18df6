// The model server: it answers by the script, logs every request, and sets off the faults that are due at each.
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Answer, breakAfter } from '../test/support/providers';
import { type Asked, DEFAULTS, startTeam, type Team } from '../test/support/team';
import { DATA_FAULTS, type Fault, isOneOf, pick, PROVIDER_FAULTS, type Scenario, STRIKES } from './schedule';
import { placeOf, replyTo } from './script';
import type { ChaosStack } from './stack';

export const USAGE = { input: 1000, output: 100 };
export const KEYS = { worker: 'sk-chaos-worker', twin: 'sk-chaos-twin' };
const KEEP_ALIVE_MS = 300;

export interface Request extends Asked {
  conversation: string;
  moment: string;
  at: number;
  from: keyof typeof KEYS;
  /** The reply's text, which no other reply has. */
  mark: string;
}

/** What the server needs of a run. */
export interface Listener {
  scenario: Scenario;
  log: Request[];
  /** Resolves once the signals that belong at this moment are sent. */
  signalsAt(moment: string): Promise<unknown>;
  /** Takes a backup, if the run is to be restored from one. */
  backUp(): Promise<void>;
  restored: boolean;
  /** Does one of the data faults. */
  disagree(fault: Fault): Promise<void>;
  fail(error: unknown): void;
}

export async function startModels(runs: Map<number, Listener>, stack: () => ChaosStack): Promise<Team> {
  let replies = 0;
  const respond = (asked: Asked): Answer => {
    const { run: number, conversation } = placeOf(asked);
    const run = runs.get(number);
    const moment = `${conversation}.${asked.step}`;
    const { headers } = team.provider.requests.findLast(({ body }) => body === asked.body);
    const from = headers.authorization.endsWith(KEYS.twin) ? 'twin' : 'worker';
    const request: Request = { ...asked, conversation, moment, from, at: Date.now(), mark: `Reply ${++replies}.` };
    run.log.push(request);

    const due = run.scenario.faults.filter((fault) => fault.moment === moment && !fault.injected);
    const answer = { text: request.mark, calls: replyTo(asked, run.scenario), usage: USAGE };
    const trouble = due.find((fault) => isOneOf(PROVIDER_FAULTS, fault));
    if (trouble) return { ...answer, ...providerFault(trouble) };

    const strikes = due.filter((fault) => isOneOf(STRIKES, fault));
    const deliver: Answer['deliver'] = async (response, events) => {
      const keepAlive = setInterval(() => response.write(': keep-alive\n\n'), KEEP_ALIVE_MS);
      response.on('close', () => clearInterval(keepAlive));
      const send = (): void => {
        clearInterval(keepAlive);
        if (!response.writableEnded) response.end(events.join(''));
      };
      try {
        await run.signalsAt(moment);
        await run.backUp();
        for (const fault of strikes)
          await stack().inTurn(() => strike(stack(), fault, { run, request, response, send }));
      } catch (error) {
        run.fail(error);
      }
      send();
    };
    return { ...answer, deliver };
  };
  const team = await startTeam(Object.fromEntries(Object.keys(DEFAULTS).map((duty) => [duty, respond])));
  team.provider.key = undefined;
  return team;
}

function providerFault(fault: Fault): Answer {
  const [form, place] = fault.dice;
  fault.injected = true;
  if (fault.kind === 'provider-fails') {
    const status = pick([429, 500, 502, 503, 0], form);
    if (!status) return { deliver: (response) => response.destroy() };
    const headers = place < 0.5 ? { 'retry-after': '1' } : undefined;
    return { error: { status, body: { error: { message: 'Try again later.' } }, headers } };
  }
  // The last three events finish the answer, so it is never whole.
  const part = (events: string[]): string[] => events.slice(0, Math.floor(place * (events.length - 3)));
  if (fault.kind === 'provider-stalls') return { deliver: (response, events) => response.write(part(events).join('')) };
  return {
    deliver: (response, events) =>
      form < 0.5
        ? breakAfter(part(events).length)(response, events)
        : response.end(`${part(events).join('')}data: {"ch`),
  };
}

interface Held {
  run: Listener;
  request: Request;
  response: ServerResponse;
  send(): void;
}

/** Strikes with the reply in flight, or up to 1.5 s after it: in its commands, its commit, the gate or the delivery. */
async function strike(stack: ChaosStack, fault: Fault, { run, request, response, send }: Held): Promise<void> {
  // An earlier fault may have cut this request off. Then this one waits for it to be asked again.
  if (fault.injected || response.destroyed || request.from === 'twin') return;
  // These two need the reply in flight, and a fault at the same request may have let it go.
  const held = fault.kind === 'freeze-worker' || fault.kind === 'restore-database';
  if (held && response.writableEnded) return;
  fault.injected = true;
  if (fault.kind === 'freeze-worker') {
    const asked = run.log.length;
    const retried = (): boolean =>
      run.log.slice(asked).some(({ moment, from }) => (moment === request.moment || run.restored) && from === 'twin');
    return stack.freezeWorker(fault, send, retried);
  }
  const [, time] = fault.dice;
  if (time > 0.25 && !held) {
    send();
    await sleep(1500 * ((time - 0.25) / 0.75) ** 3);
  }
  if (fault.kind === 'fill-disk') return stack.fillDisk(fault, send);
  if (isOneOf(DATA_FAULTS, fault)) return run.disagree(fault);
  const killing =
    fault.kind === 'kill-worker'
      ? stack.killWorker(fault)
      : stack.killServer(fault.kind === 'kill-temporal' ? 'temporal' : 'postgres');
  send();
  await killing;
}
