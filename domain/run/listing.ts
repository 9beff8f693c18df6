// What Temporal knows of a run, for those who have only its UI or its CLI.
import type { Question, Receipt } from '../questions/questions';
import type { RunStatus } from './run-view';

/** The search attributes, all of the type Keyword. */
export const ATTRIBUTES = ['SeptetState', 'SeptetQuestion', 'SeptetRepo', 'SeptetOwner'] as const;
export type Attributes = Record<(typeof ATTRIBUTES)[number], string | undefined>;

export const STATUS_QUERY = 'status';
/** Takes a signal's key, and returns what the run made of that signal. */
export const RECEIPT_UPDATE = 'receipt';

/** Without the person's words, which would then be in the history twice more. */
export type BareReceipt = Omit<Receipt, 'text'>;

/** The result of the status query. */
export interface WorkflowStatus {
  state: RunStatus;
  repo?: string;
  owner?: string;
  /** The summaries of the steps under way. */
  doing: string[];
  queued?: string;
  question?: Pick<Question, 'id' | 'kind' | 'title' | 'actions'>;
  lastSignal?: BareReceipt;
}
