import type { JSX } from 'preact';
import { reviewFails, reviewSummary } from '../../../../domain/review/outcome';
import type { RunView } from '../../../../domain/run/run-view';
import { Notice } from '../parts';
import { runLink } from '../route';

export function ReviewOutcome({ run }: { run: RunView }): JSX.Element {
  const posted = run.review?.posted?.url;
  return (
    <Notice tone={reviewFails(run) ? 'bad' : 'good'}>
      <span>{reviewSummary(run)}</span>
      <a href={runLink(run.runId, 'changes')}>Read the changes</a>
      {posted && (
        <a href={posted} target="_blank" rel="noreferrer">
          See it on the pull request
        </a>
      )}
    </Notice>
  );
}
