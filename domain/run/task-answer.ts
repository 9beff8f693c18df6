import type { Line, TaskAnswered } from './journal';
import type { Lineage } from './lineage';
import type { Planning } from './planning';

/** An answer that a seat gives in place of a change. A later plan or hand-off withdraws it. */
export class TaskAnswer {
  standing?: Pick<TaskAnswered, 'seat' | 'text'> & {
    /** Missing until the Curator has checked it. */
    concerns?: string[];
    earlierConcerns: string[];
    /** What the person said to it, when the Curator's concerns remained. */
    taken?: boolean;
    passed?: true;
  };
  given = 0;
  /** Answers since the person last spoke on one. */
  tries = 0;

  apply(line: Line): void {
    const { standing } = this;
    if (line.type === 'task-answered') {
      this.standing = { seat: line.seat, text: line.text, earlierConcerns: standing?.concerns ?? [] };
      this.given++;
      this.tries++;
    } else if (line.type === 'planned' || line.type === 'handed-off') this.standing = undefined;
    else if (!standing) return;
    else if (line.type === 'answer-checked') standing.concerns = line.concerns;
    else if (line.type === 'answer-passed') standing.passed = true;
    else if (line.type === 'answered' && line.topic.kind === 'answer') {
      standing.taken = line.decision === 'approve';
      this.tries = 0;
    }
  }
}

/** Why the run can no longer end without a branch, if it cannot. */
export function owesBranch({
  work,
  lineage,
  planning,
}: {
  work: { handOffs: readonly unknown[] };
  lineage?: Lineage;
  planning: Pick<Planning, 'plan' | 'criteriaOf'>;
}): string | undefined {
  if (work.handOffs.length > 0) return 'This run has made a commit';
  if (lineage?.merge) return 'This run must deliver its merge';
  const onlyMessages = planning.plan?.approval && planning.criteriaOf(1).length === 0;
  return onlyMessages ? "This run's answers go with its hand-off" : undefined;
}
