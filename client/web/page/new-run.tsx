import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { RunSummary } from '../../../domain/run/run-view';
import { post, useAction } from './api';
import { useDraft } from './drafts';
import { useForm } from './form';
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

/** What the next run does not take over from this one. */
const FOR_ONE_RUN = { from: '', withChanges: false, quick: false, approvePlan: false };

export function NewRun({ runs, onStart }: { runs: RunSummary[]; onStart: () => void }): JSX.Element {
  const task = useDraft('task');
  const form = useForm('new run', { repo: document.body.dataset.repo ?? '', ...FOR_ONE_RUN });
  const { busy, error, act } = useAction(JSON.stringify([task.text, form.values]));
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);

  function start(event: Event): void {
    event.preventDefault();
    act(async () => {
      const request = { ...form.values, task: task.text, repo: form.given('repo'), from: form.given('from') };
      const { runId } = await post<{ runId: string }>('runs', request, task.images);
      task.drop(task);
      form.reset(FOR_ONE_RUN);
      onStart();
      location.hash = runLink(runId);
    });
  }

  return (
    <div id="content" class="content" tabIndex={-1}>
      <form class="new-run" onSubmit={start} onKeyDown={submitOnCtrlEnter}>
        <h1>What should the team build?</h1>
        <a href={NEW_REVIEW}>Or have it review a branch or a pull request</a>
        <label class="field">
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
          {form.field('repo', 'Repository', { list: 'repos' })}
          {form.field('from', 'Start from', { placeholder: 'HEAD' })}
        </div>
        {form.check('withChanges', 'With my uncommitted changes, as one commit')}
        {form.check('quick', 'Quick, for a small task: no plan, and one judge')}
        <datalist id="repos">
          {[...new Set(runs.map((run) => run.repo))].map((known) => (
            <option value={known} />
          ))}
        </datalist>
        {error && <Notice tone="bad">{error}</Notice>}
        <div class="buttons">
          {form.check('approvePlan', 'Approve the plan in advance, unread')}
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
