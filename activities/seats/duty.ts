import type { Assignment, Trigger } from '../../domain/run/assignment';
import type { Phase } from '../../domain/run/run-view';
import type { Workspace } from '../../lib/workspace/types';
import type { RunContext } from '../run/context';
import type { Ending, SeatTool } from './calls';

/** One attempt at an assignment. */
export interface Attempt<Kind extends Assignment['duty'] = Assignment['duty']> extends RunContext {
  assignment: Assignment & { duty: Kind };
  epoch: number;
  /** Every text that the model has had before it when it replied. It grows as the attempt goes on. */
  seen: readonly string[];
}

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
    /** The seat is all but sure to run commands, so its sandbox starts while the model thinks. */
    warm?: boolean;
  };
  /** Sections that are complete in themselves, so that a fresh conversation can start from them at any time. */
  brief(workspace: Workspace): Promise<Section[]>;
  /** What the seat is told at the start of a later turn. */
  tell?(trigger: Trigger, workspace: Workspace): Promise<Section[]>;
  /** Puts into a fresh checkout what can be saved of a lost one. */
  restore?(workspace: Workspace): Promise<void>;
  /** Its submit tool, and any others of its own. */
  tools(workspace: Workspace): SeatTool[];
  /** Ends the turn at a limit of its own, in place of a question to the person. */
  giveUp?(reason: string, workspace: Workspace): Promise<Ending>;
}

export type Section = string | false | undefined;
