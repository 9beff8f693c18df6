import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { RunSummary } from '../../../domain/run/run-view';
import { post, useAction } from './api';
import { useDraft } from './drafts';
import { DraftImages, takingImages } from './images';
import { submitOnCtrlEnter } from './keys';
import { Notice } from './parts';
import { NEW_REVIEW, runLink } from './route';

const STEPS = {
  Plan: 'Seven seats meet, and the Architect writes a plan. Nothing is built until you approve it.',
  Build: 'Code hands off a stage only when the build and the tests pass on that very commit.',
  Review: 'Other models try to break it, and show evidence for every criterion.',
  Deliver: 'You get one new branch. Your checkout is never touched.',
};

export function NewRun({ runs, onStart }: { runs: RunSummary[]; onStart: () => void }): JSX.Element {
  const task = useDraft('task');
  const [repo, setRepo] = useState(document.body.dataset.repo ?? '');
  const [from, setFrom] = useState('');
  const [approvePlan, setApprovePlan] = useState(false);
  const [quick, setQuick] = useState(false);
  const [withChanges, setWithChanges] = useState(false);
  const { busy, error, act } = useAction();
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);

  function start(event: Event): void {
    event.preventDefault();
    act(async () => {
      const request = {
        task: task.text,
        repo: repo.trim(),
        from: from.trim() || undefined,
        approvePlan,
        quick,
        withChanges,
      };
      const { runId } = await post<{ runId: string }>(
        'runs',
        request,
        task.images.map(({ file }) => file),
      );
      task.detach(task.images);
      task.sent(request.task);
      onStart();
      location.hash = runLink(runId);
    });
  }

  return (
    <div id="content" class="content" tabIndex={-1}>
      <form class="new-run" onSubmit={start} onKeyDown={submitOnCtrlEnter}>
        <h1>What should the team build?</h1>
        <a href={NEW_REVIEW}>Or have it review a branch or a pull request</a>
        <label>
          Task
          <textarea
            ref={field}
            required
            placeholder="Say what should change, and how you will know that it works. You can paste images."
            value={task.text}
            onInput={(event) => task.set(event.currentTarget.value)}
            {...takingImages(task)}
          />
        </label>
        <DraftImages draft={task} />
        <div class="fields">
          <label>
            Repository
            <input required list="repos" value={repo} onInput={(event) => setRepo(event.currentTarget.value)} />
          </label>
          <label>
            Start from
            <input placeholder="HEAD" value={from} onInput={(event) => setFrom(event.currentTarget.value)} />
          </label>
        </div>
        <label class="check">
          <input type="checkbox" checked={withChanges} onChange={() => setWithChanges(!withChanges)} />
          Take my uncommitted changes along, as one commit
        </label>
        <label class="check">
          <input type="checkbox" checked={quick} onChange={() => setQuick(!quick)} />
          Quick, for a small task: no plan, and one judge
        </label>
        <datalist id="repos">
          {[...new Set(runs.map((run) => run.repo))].map((known) => (
            <option value={known} />
          ))}
        </datalist>
        {error && <Notice tone="bad">{error}</Notice>}
        <div class="buttons">
          <label class="check">
            <input type="checkbox" checked={approvePlan} onChange={() => setApprovePlan(!approvePlan)} />
            Approve the plan in advance, unread
          </label>
          <button class="primary" aria-disabled={busy}>
            {busy ? 'Starting…' : 'Start run'}
          </button>
        </div>
        <dl class="steps">
          {Object.entries(STEPS).map(([step, promise]) => (
            <div>
              <dt>{step}</dt>
              <dd>{promise}</dd>
            </div>
          ))}
        </dl>
      </form>
    </div>
  );
}
