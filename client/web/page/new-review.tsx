import type { JSX } from 'preact';
import { isWebAddress } from '../../../domain/review/subject';
import type { ReviewOptions, StartedReview } from '../../types';
import { post, useAction } from './api';
import { useForm } from './form';
import { submitOnCtrlEnter } from './keys';
import { Notice } from './parts';
import { NEW_RUN, runLink } from './route';

/** What the next review does not take over from this one. */
const FOR_ONE_REVIEW = { target: '', base: '', description: '', labs: '', excuse: '', post: false, withChanges: false };

export function NewReview({ onStart }: { onStart: () => void }): JSX.Element {
  const repo = document.body.dataset.repo ?? '';
  const { values, given, field, check, reset } = useForm('new review', { repo, ...FOR_ONE_REVIEW });
  const { busy, error, act } = useAction(JSON.stringify(values));
  const isPull = isWebAddress(given('target'));

  function start(event: Event): void {
    event.preventDefault();
    const request: ReviewOptions = {
      ...{
        target: given('target'),
        description: given('description'),
        authorLabs: values.labs.match(/[^\s,]+/g) ?? [],
      },
      excuse: given('excuse')
        ?.split(/\s*,\s*/)
        .filter(Boolean),
      ...(isPull
        ? { post: values.post }
        : { repo: given('repo'), base: given('base'), withChanges: values.withChanges }),
    };
    act(async () => {
      const { runId } = await post<StartedReview>('reviews', request);
      reset(FOR_ONE_REVIEW);
      onStart();
      location.hash = runLink(runId);
    });
  }

  return (
    <div id="content" class="content" tabIndex={-1}>
      <form class="new-run" onSubmit={start} onKeyDown={submitOnCtrlEnter}>
        <h1>What should the team review?</h1>
        <a href={NEW_RUN}>Or have it build something</a>
        {field('target', "Branch, or a pull request's URL", { placeholder: 'HEAD' })}
        {!isPull && (
          <div class="fields">
            {field('repo', 'Repository')}
            {field('base', 'Base branch', { placeholder: 'main' })}
          </div>
        )}
        <div class="fields">
          {field('description', 'What it is meant to do', {
            placeholder: isPull ? 'As the pull request says' : 'Optional',
          })}
          {field('labs', 'Labs that wrote it', { placeholder: 'None' })}
        </div>
        {field('excuse', 'Tests that may change', { placeholder: 'Names, files or globs, with commas between' })}
        {error && <Notice tone="bad">{error}</Notice>}
        <div class="buttons">
          {isPull
            ? check('post', 'Post the result on the pull request')
            : check('withChanges', 'With my uncommitted changes')}
          <button class="primary" aria-disabled={busy}>
            {busy ? 'Starting…' : 'Start review'}
          </button>
        </div>
      </form>
    </div>
  );
}
