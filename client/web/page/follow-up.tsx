import type { JSX } from 'preact';
import { leavesWork } from '../../../domain/review/outcome';
import type { RunView } from '../../../domain/run/run-view';
import type { ContinuedRun, ContinueOptions } from '../../types';
import { post, runPath, useAction } from './api';
import { type Comments, withComments } from './diff/comments';
import type { Draft } from './drafts';
import { runLink } from './route';

/** The ways to go on from a run that has ended. Only a click takes one, so that keys meant for a note start no run. */
export function FollowUp({
  run,
  draft,
  comments,
}: {
  run: RunView;
  draft: Draft;
  comments: Comments;
}): JSX.Element | null {
  const text = withComments(draft.text, comments.all);
  const { busy, error, act } = useAction(text);
  const writing = !draft.isEmpty || comments.all.length > 0;
  if (run.following) return null;

  function start(request: Pick<ContinueOptions, 'text' | 'catchUp' | 'quick'>): void {
    act(async () => {
      const { runId } = await post<ContinuedRun>(runPath(run.runId, 'continue'), request, draft.images);
      draft.drop(draft);
      comments.drop(comments.all);
      location.hash = runLink(runId);
    });
  }

  const button = (label: string, title: string, request: Parameters<typeof start>[0], look?: string): JSX.Element => (
    <button key={label} type="button" class={look} title={title} aria-disabled={busy} onClick={() => start(request)}>
      {label}
    </button>
  );
  return (
    <>
      <div class="buttons">
        {run.status === 'delivered' &&
          !writing &&
          button('Catch up', 'Merge the branch that the work started from', { catchUp: true })}
        {writing && button('Continue without a plan', 'A quick run: no plan, and one judge', { text, quick: true })}
        {writing ? (
          button('Continue', 'A follow-up, with a plan for you to approve', { text }, 'primary')
        ) : (
          <button type="button" title="Say what to do next first" aria-disabled>
            Continue
          </button>
        )}
        {run.status === 'reviewed' &&
          leavesWork(run) &&
          !writing &&
          button('Fix the findings', 'On a branch of its own', {}, 'primary')}
      </div>
      {error && (
        <p class="says bad" role="alert">
          {error}
        </p>
      )}
    </>
  );
}
