import type { Config } from '../../domain/config';
import type { Trial } from '../../domain/gate/baselines';
import type { GateCommands, GateObservation, TestResult } from '../../domain/gate/gate';
import type { CommandRun } from '../../domain/review/types';
import type { Assignment, Trigger } from '../../domain/run/assignment';
import type { Stamped } from '../../domain/run/journal';
import type { RunRecord } from '../../domain/run/record';
import type { Phase } from '../../domain/run/run-view';
import type { WorkArea, Workspace } from '../../lib/workspace/types';
import type { Ending, SeatTool } from './calls';

/** All that a duty can read and do. It has no store, model or key. `Given` is what its workflow must tell it. */
export interface DutyContext<Given = unknown> {
  readonly assignment: Assignment & Given;
  readonly task: string;
  readonly instructions?: string;
  /** As it was when the turn began. */
  readonly record: RunRecord;
  readonly limits: Config['limits'];
  readonly area: Pick<WorkArea, 'base' | 'repository' | 'redact' | 'runsHooks'>;
  /** Every text that the model has had before it when it replied. */
  seen(): readonly string[];
  /** The journal as it is now. */
  events(): Promise<Stamped[]>;
  observation(name: string): Promise<GateObservation>;
  baseTests(proposed?: Trial): Promise<TestResult[]>;
  /** Runs the gate on the base commit with other commands, and puts that on record. */
  tryOnBase(commands: GateCommands): Promise<Trial>;
  /** Runs the gate's commands on a commit that no seat handed off, and judges nothing. */
  testOnce(commit: string): Promise<GateObservation>;
  runOnCleanCheckout(run: { name: string; commit: string; command: string }): Promise<CommandRun>;
  /** Stores a commit where the loss of the host cannot reach it. */
  keepCommit(since: string, commit: string): Promise<void>;
  /** Stores the run's diff up to this commit, for clients. */
  keepDiff(commit: string): Promise<void>;
}

/** What a judge is told: the round, and the commit that has passed the gate. */
export type JudgeContext = DutyContext<{ stage: number; round: number; commit: string }>;

/** What makes one kind of assignment differ from another: what the seat is shown, and what the program accepts. */
export interface Duty {
  title: string;
  phase: Phase;
  /** The file in `prompts/`. */
  prompt: string;
  checkout: {
    name: string;
    commit: string;
    access: 'read' | 'write';
    /** What is written there is the work itself. Any other checkout is thrown away. */
    keepsWork?: boolean;
    install?: boolean;
    /** The gate's build runs before the seat's first command, as it does before those in its form. */
    built?: boolean;
    /** The seat is all but sure to run commands, so its sandbox starts while the model thinks. */
    warm?: boolean;
  };
  /** Sections that are complete in themselves, so that a fresh conversation can start from them at any time. */
  brief(workspace: Workspace): Promise<Section[]>;
  /** An earlier assignment whose conversation this one goes on with where it can, and what to say in place of the brief. */
  continues?: { assignment: string; brief: Section[] };
  /** What the seat is told at the start of a later turn. */
  tell?(trigger: Trigger, workspace: Workspace): Promise<Section[]>;
  /** Puts into a fresh checkout what can be saved of a lost one. */
  restore?(workspace: Workspace): Promise<void>;
  /** Its submit tool, and any others of its own. Where the checkout is kept, the submit tool comes first. */
  tools(workspace: Workspace): SeatTool[];
  /** Ends the turn at a limit of its own, in place of a question to the person. */
  giveUp?(reason: string, workspace: Workspace): Promise<Ending>;
}

export type Section = string | false | undefined;
