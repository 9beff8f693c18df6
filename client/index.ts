export { readApproval } from '../domain/questions/approval';
export { outputBudget } from '../domain/models/budget';
export { UsageError } from '../domain/errors';
export { compareNotes } from '../domain/review/notes';
export type { OwnerSpend, RunFilter } from '../domain/run/filter';
export type { RunStatus, RunSummary, RunView } from '../domain/run/run-view';
export type { Question, Receipt } from '../domain/questions/questions';
export type { Caller, Person } from '../domain/serving/member';
export { Septet } from './septet';
export type {
  Attachment,
  ContinuedRun,
  ContinueOptions,
  ListOptions,
  LogEntry,
  LogOptions,
  NewPerson,
  PullRequestOptions,
  PullRequestResult,
  ReviewOptions,
  SeptetOptions,
  StartedReview,
  StartedRun,
  StartOptions,
} from './types';
