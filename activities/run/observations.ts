import { createHash } from 'node:crypto';
import type { GateCommands, GateObservation, Protection } from '../../domain/gate';
import { observeCommit } from '../gate/observe';
import type { RunContext } from './context';

export interface Observed {
  /** Of the blob that holds it. */
  name: string;
  observation: GateObservation;
  startedAt: string;
  endedAt: string;
}

export function observationName(commit: string, commands: GateCommands): string {
  const settings = JSON.stringify(Object.entries(commands).sort());
  return `gate:${commit}:${createHash('sha256').update(settings).digest('hex').slice(0, 12)}`;
}

/** Runs the gate's commands on a commit, unless they have been run on it before. */
export async function observeOnce(
  context: RunContext,
  request: { commit: string; commands: GateCommands; protections: Protection[] },
): Promise<Observed> {
  const { store, runId, site, signal } = context;
  const lasting = observationName(request.commit, request.commands);
  const known = await store.blobs.text(runId, lasting);
  if (known) return JSON.parse(known) as Observed;

  const startedAt = new Date().toISOString();
  const epoch = await store.transcripts.nextEpoch();
  const observation = await observeCommit({ ...request, site, signal, epoch });
  // A timeout, a registry's outage or a missing program says nothing lasting about the commit.
  const { failure } = observation;
  const passing = failure && (failure.timedOut || failure.step === 'setup' || failure.missingProgram);
  const name = passing ? `${lasting}:${epoch}` : lasting;
  const observed: Observed = { name, observation, startedAt, endedAt: new Date().toISOString() };
  return JSON.parse(await store.blobs.putOnce(runId, name, JSON.stringify(observed))) as Observed;
}

export async function storedObservation({ store, runId }: RunContext, name: string): Promise<GateObservation> {
  return (JSON.parse((await store.blobs.text(runId, name)) ?? '') as Observed).observation;
}
