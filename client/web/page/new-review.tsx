import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { isWebAddress } from '../../../domain/review/subject';
import type { ReviewOptions, StartedReview } from '../../types';
import { post, useAction } from './api';
import { submitOnCtrlEnter } from './keys';
import { Notice } from './parts';
import { NEW_RUN, runLink } from './route';

export function NewReview({ onStart }: { onStart: () => void }): JSX.Element {
  const [texts, setTexts] = useState({
    target: '',
    repo: document.body.dataset.repo ?? '',
    base: '',
    description: '',
    labs: '',
  });
  const [checks, setChecks] = useState({ post: false, withChanges: false });
  const { busy, error, act } = useAction();
  const isPull = isWebAddress(texts.target.trim());

  function start(event: Event): void {
    event.preventDefault();
    const given = (name: keyof typeof texts): string | undefined => texts[name].trim() || undefined;
    const request: ReviewOptions = {
      ...{ target: given('target'), description: given('description'), authorLabs: texts.labs.match(/[^\s,]+/g) ?? [] },
      ...(isPull
        ? { post: checks.post }
        : { repo: given('repo'), base: given('base'), withChanges: checks.withChanges }),
    };
    act(async () => {
      const { runId } = await post<StartedReview>('reviews', request);
      onStart();
      location.hash = runLink(runId);
    });
  }

  const field = (name: keyof typeof texts, label: string, placeholder?: string): JSX.Element => (
    <label>
      {label}
      <input
        required={!placeholder}
        placeholder={placeholder}
        value={texts[name]}
        onInput={({ currentTarget: { value } }) => setTexts((old) => ({ ...old, [name]: value }))}
      />
    </label>
  );
  const check = (name: keyof typeof checks, label: string): JSX.Element => (
    <label class="check">
      <input type="checkbox" checked={checks[name]} onChange={() => setChecks({ ...checks, [name]: !checks[name] })} />
      {label}
    </label>
  );

  return (
    <div id="content" class="content" tabIndex={-1}>
      <form class="new-run" onSubmit={start} onKeyDown={submitOnCtrlEnter}>
        <h1>What should the team review?</h1>
        <a href={NEW_RUN}>Or have it build something</a>
        {field('target', "Branch, or a pull request's URL", 'HEAD')}
        {!isPull && (
          <div class="fields">
            {field('repo', 'Repository')}
            {field('base', 'Compare with', 'main')}
          </div>
        )}
        <div class="fields">
          {field('description', 'What it is meant to do', isPull ? 'As the pull request says' : 'Optional')}
          {field('labs', 'Labs that wrote it', 'None')}
        </div>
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
