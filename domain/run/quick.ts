import type { Line } from './journal';
import type { Criterion } from './plan';

/** What the Validator must prove where there is no plan. */
export const THE_TASK: Criterion = { id: 'task', text: 'The change does all that the task asks.', tests: [] };

/** How large a quick run's change has grown, and what the person made of that. */
export class QuickReview {
  lines = 0;
  /** Missing until the person has been asked. */
  wantsFull?: boolean;

  apply(line: Line): void {
    if (line.type === 'handed-off') this.lines = line.lines ?? 0;
    else if (line.type === 'answered' && line.topic.kind === 'size') this.wantsFull = line.decision === 'approve';
  }
}
