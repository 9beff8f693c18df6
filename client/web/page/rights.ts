import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { hasEnded, type RunView } from '../../../domain/run/run-view';
import { type Caller, isTheirs } from '../../../domain/serving/member';

/** What the person may do with the run on the screen. The server enforces it; the page only offers no more. */
interface Rights {
  owns: boolean;
  /** To answer, pause, cancel, continue and publish it. */
  steers: boolean;
  admin: boolean;
}

export const RunRights = createContext<Rights>({ owns: false, steers: false, admin: false });

export const useRights = (): Rights => useContext(RunRights);

export function rightsTo(run: RunView, me: Caller): Rights {
  const owns = isTheirs(run, me);
  // Nothing goes on from a following that has ended.
  const isOver = run.following && hasEnded(run.status);
  return { owns, steers: (owns || me.admin) && !isOver, admin: me.admin };
}
