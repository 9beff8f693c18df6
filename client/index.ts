export { readApproval } from '../domain/approval';
export { outputBudget } from '../domain/budget';
export { UsageError } from '../domain/errors';
export { compareNotes } from '../domain/notes';
export type { Question, Receipt, RunStatus, RunSummary, RunView } from '../domain/run-view';
export { Septet } from './septet';
export type { LogEntry, LogOptions, SeptetOptions, StartedRun, StartOptions } from './types';
