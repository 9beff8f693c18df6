import type { GateCommands } from '../../../domain/gate/gate';
import type { Call, Recipe } from '../evidence/recipe';
import type { Project } from '../project';

/** Commands for a project's own folder. Each is one command, or several joined by `&&`. */
export interface Detected extends Pick<GateCommands, 'setup' | 'build'> {
  /** Of a list, each runs though another fails. */
  test?: string | string[];
}

interface Evidence {
  /** The calls that are made in the project's folder: by its task runner, and then by CI. */
  recipes: Recipe[];
  /** CI's jobs, whole. */
  ci: Recipe[];
  /** Folders in the project that are projects of their own. */
  inner: string[];
}

export interface Ecosystem {
  /** The name of a file that makes its folder a project. */
  manifest: RegExp;
  /** Finds this ecosystem's test runners in a command line. */
  runner: RegExp;
  /** The files that a project below the root must have one of to be tested. */
  tests: RegExp;
  /** Whether the commands of `outer` test the project in its `folder` as well. By default they do. */
  includes?(outer: Project, folder: string): Promise<boolean>;
  detect(project: Project, evidence: Evidence): Promise<Detected>;
}

/** The commands for a folder. Those of a task runner have no ecosystem. */
export interface Found extends Detected {
  folder: string;
  ecosystem?: Ecosystem;
}

export function callsOf(recipes: Recipe[], command: RegExp): Call[] {
  return recipes.flatMap(({ calls }) => calls).filter(({ words }) => command.test(words.join(' ')));
}
