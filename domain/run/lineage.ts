import type { GateCommands } from '../gate/gate';
import type { Shown } from '../gate/protection';
import type { Sides } from '../models/sides';
import type { Said } from '../questions/questions';
import type { Finding, Note } from '../review/types';
import type { Plan } from './plan';
import type { Change, Excuse, RunStatus } from './run-view';

/** In a first run, all but `incoming` are its base, the commit that its diff is taken from. */
export interface Commits {
  /** Where the work begins. */
  start?: string;
  /** Up to here nothing needs a judge: it has passed review, or is a person's. */
  reviewed?: string;
  /** The tests that pass here are protected. */
  protectedCommit?: string;
  /** A commit that was merged in since. Its tests are protected too. */
  incoming?: string;
}

export interface EarlierRun {
  runId: string;
  task: string;
  status: RunStatus;
  /** Only one that was approved. */
  plan?: Plan;
  passedStages: number;
  answer?: string;
}

/** What a follow-up has of the runs before it. It is a copy, so it outlasts them. */
export interface Lineage {
  parent: string;
  /** Oldest first. */
  earlier: EarlierRun[];
  /** The branch that it goes on with, and where that stood at the start. Without one it makes its own. */
  branch?: { name: string; tip?: string };
  commits: Commits;
  /** What must be fetched from the repository, beyond the base. */
  needs: string[];
  /** What to catch up with. */
  merge?: { commit: string; name: string };
  /** It was started with neither a task nor a message, as a bare catch-up is. */
  wordless?: boolean;
  /** The commands that the gate had, and the base that they were for. */
  gate?: { commands: GateCommands; base: string };
  sides?: Sides;
  /** As in the review that the work comes from. */
  outsider?: string;
  changes: Change[];
  said: Said[];
  findings: (Finding & { touched: boolean; commit: string; brokenAt?: string })[];
  notes: Note[];
  /** For the record only: each was for one change, and covers no other. */
  excuses: Excuse[];
  /** By test id. Of these, only a lasting state, such as failing, is excused on a later commit too. */
  shownExcuses: [string, Shown][];
}

export function ownBranch(runId: string): string {
  return `septet/${runId}`;
}

/** A full ref as people call it. */
export function shortRef(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes)\//, '');
}
