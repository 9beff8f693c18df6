// Which runs may work now, and on which hosts. A run has a place only while it works, not while it waits for a person.
import type { Config } from '../config';
import { hostQueue } from '../questions/signals';
import { count, duration } from '../text/wording';

export type SharedLimits = Pick<Config['limits'], 'runs' | 'usdPerDay' | 'perPerson'>;

/** What the last 24 hours cost, with requests under way at their worst case. A run with no owner counts under ''. */
export type DaySpend = ReadonlyMap<string, number>;

/** Why a run that had a place asks again. */
export interface Need {
  /** The worst case of a request that the day's money did not cover. */
  usd?: number;
  /** No worker took a step from its host's queue for `host.moveAfter`. */
  stalled?: boolean;
}

export interface Contender extends Need {
  runId: string;
  owner: string;
  repo: string;
  /** The workflow's task queue. */
  queue: string;
  host: string;
  /** False until its first place: `host` is then only the home that started it. */
  hosted: boolean;
  working: boolean;
}

export interface FleetHost {
  id: string;
  name: string;
  queue: string | null;
  /** It is heard from, and polls. */
  usable: boolean;
  unheardMs: number;
  /** The most runs that may work there at once. */
  room: number | null;
  folders: string[];
  /** The unfinished runs whose files it has. */
  holds: number;
}

export interface Scene {
  /** The runs that work or queue, oldest first. */
  runs: Contender[];
  hosts: FleetHost[];
  spend: DaySpend;
}

export interface Rules {
  limits: SharedLimits;
  moveAfterMs: number;
  isUrl(repo: string): boolean;
}

export type Turn = { host: string } | { waits: string };

/** Older runs go first, but one that cannot go holds nobody up. `ahead` counts those that queue before this one. */
export function turnOf(asking: Contender, { runs, hosts, spend }: Scene, rules: Rules): Turn & { ahead: number } {
  const at = runs.findIndex(({ runId }) => runId === asking.runId);
  const working = runs.filter((run, index) => run.working && index !== at);
  const ahead = asking.working && !asking.usd ? [] : runs.slice(0, at).filter((run) => !run.working);
  const promised = new Map(spend);
  for (const run of ahead) {
    const turn = decide(run, { runs: working, hosts, spend: promised }, rules);
    if ('waits' in turn) continue;
    working.push({ ...run, host: turn.host });
    promised.set(run.owner, (promised.get(run.owner) ?? 0) + (run.usd ?? 0));
  }
  return { ...decide(asking, { runs: working, hosts, spend: promised }, rules), ahead: ahead.length };
}

/** Why `usd` more may not be spent now. */
export function overDay(usd: number, owner: string, spend: DaySpend, limits: SharedLimits): string | undefined {
  const total = [...spend.values()].reduce((sum, each) => sum + each, 0);
  const [all = Infinity, own = Infinity] = [limits.usdPerDay, limits.perPerson.usdPerDay];
  const passes = 'Its next request could take the last 24 hours past';
  if (total + usd > all) return `${passes} $${all} for all runs (limits.usdPerDay).`;
  if ((spend.get(owner) ?? 0) + usd <= own) return undefined;
  return `${passes} $${own} for its owner's runs (limits.perPerson.usdPerDay).`;
}

/** Here the scene's runs are the others that work. A reason has no figure that moves, since each new one is shown. */
function decide(run: Contender, scene: Scene, rules: Rules): Turn {
  const { runs: all = Infinity, perPerson } = rules.limits;
  const { runs: own = Infinity } = perPerson;
  const noMoney = run.usd && overDay(run.usd, run.owner, scene.spend, rules.limits);
  if (noMoney) return { waits: noMoney };
  if (!run.working && scene.runs.filter(({ owner }) => owner === run.owner).length >= own) {
    return { waits: `Each person may have ${count(own, 'run')} at work (limits.perPerson.runs).` };
  }
  if (!run.working && scene.runs.length >= all) {
    return { waits: `Only ${count(all, 'run')} may work at once (limits.runs).` };
  }
  return run.queue === hostQueue(run.host) ? { host: run.host } : hostFor(run, scene, rules);
}

function hostFor(run: Contender, { runs, hosts }: Scene, { moveAfterMs, isUrl }: Rules): Turn {
  const load = ({ id }: FleetHost): number => runs.filter(({ host }) => host === id).length;
  const hasRoom = (host: FleetHost): boolean => load(host) < (host.room ?? Infinity);
  const own = hosts.find(({ id }) => id === run.host);
  if (run.hosted && own?.usable) {
    return run.working || hasRoom(own) ? { host: own.id } : { waits: `Its host, ${own.name}, is full (host.runs).` };
  }
  if (run.hosted && own && !run.stalled && own.unheardMs < moveAfterMs) {
    return { waits: `Its host, ${own.name}, is away. It moves after ${duration(moveAfterMs)} (host.moveAfter).` };
  }

  const living = hosts.filter(({ queue, usable }) => usable && queue === run.queue);
  // The same path on another machine may be another checkout, or none.
  const shares = ({ folders }: FleetHost): boolean => folders.some((folder) => isWithin(run.repo, folder));
  const able = living.filter((host) => isUrl(run.repo) || host === own || shares(host));
  const [best] = able
    .filter(hasRoom)
    .sort((a, b) => load(a) - load(b) || a.holds - b.holds || Number(b === own) - Number(a === own));
  if (best) return { host: best.id };
  if (able.length > 0) return { waits: 'Every host that could take it is full (host.runs).' };
  return {
    waits: `No living worker of the fleet ${living.length > 0 ? 'has its folder (host.folders)' : 'is known'}.`,
  };
}

function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.replace(/\/*$/, '/'));
}
