import type { GateCommands, GateObservation, Protection } from '../../domain/gate/gate';
import { digest } from '../../infra/hash';
import { whatFailed } from '../../lib/gate/judge';
import { observeCommit } from '../../lib/gate/observe';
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
  return `gate:${commit}:${digest(settings, 12)}`;
}

/**
 * Runs the gate's commands on a commit, unless an earlier run still answers for it. One in which named tests
 * failed holds until the person has next stepped in, and may have mended something.
 */
export async function observeOnce(
  context: RunContext,
  request: { commit: string; commands: GateCommands; protections: Protection[] },
): Promise<Observed> {
  const { store, runId, area, signal, record } = context;
  // A review may judge one commit twice, the second time with tests to protect whose earlier version has yet to run.
  const protecting = record.review && request.protections[0]?.tests.length;
  const prefix = observationName(request.commit, request.commands) + (protecting ? `:against${protecting}` : '');
  const names = { nothing: `${prefix}:sound`, tests: `${prefix}:failing${record.questions.interventions}` };
  const known = (await store.blobs.text(runId, names.nothing)) ?? (await store.blobs.text(runId, names.tests));
  if (known) return JSON.parse(known) as Observed;

  const startedAt = new Date().toISOString();
  const epoch = await store.transcripts.nextEpoch();
  const observation = await observeCommit({ ...request, area, signal, epoch });
  const failed = whatFailed(observation);
  const name = failed === 'more' ? `${prefix}:${epoch}` : names[failed];
  const observed: Observed = { name, observation, startedAt, endedAt: new Date().toISOString() };
  return JSON.parse(await store.blobs.putOnce(runId, name, JSON.stringify(observed))) as Observed;
}

export async function storedObservation({ store, runId }: RunContext, name: string): Promise<GateObservation> {
  return (JSON.parse((await store.blobs.text(runId, name)) ?? '') as Observed).observation;
}
