import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { type Question, type Receipt } from '../../../domain/questions/questions';
import { type SignalName, SIGNALS } from '../../../domain/questions/signals';
import { leavesWork } from '../../../domain/review/outcome';
import { hasEnded, type RunView } from '../../../domain/run/run-view';
import type { ContinuedRun, ContinueOptions } from '../../types';
import { post, runPath, useAction } from './api';
import type { Draft } from './drafts';
import { capitalized } from './format';
import { DraftImages, takingImages } from './images';
import { focusContent, scrollToTop, submitOnCtrlEnter, useKeys } from './keys';
import type { Reading } from './reading';
import { runLink, type Tab } from './route';

interface Props {
  run: RunView;
  tab: Tab;
  reading: Reading;
  draft: Draft;
  onChange: () => void;
}

/** One field serves notes and answers, so that no update of the run replaces it under the person's hands. */
export function AnswerBar({ run, tab, reading, draft, onChange }: Props): JSX.Element {
  const { shown, unread, settled } = reading;
  const { busy, error, act } = useAction();
  const [last, setLast] = useState<Receipt>();
  const field = useRef<HTMLTextAreaElement>(null);
  useKeys({ r: () => field.current?.focus() });

  const ended = hasEnded(run.status);
  const writing = Boolean(draft.text.trim()) || draft.images.length > 0;
  const endedUnderText = useRef(false);
  endedUnderText.current = writing && (!ended || endedUnderText.current);
  const inView = tab === 'overview' || (tab === 'plan' && shown?.kind === 'plan');
  const replyLabel = ended || unread ? undefined : shown?.actions.reply ? 'Reply' : 'Send note';
  const canReply = Boolean(replyLabel) && writing && settled;
  const receipt = last?.outcome === 'answered' && run.question ? undefined : last;

  function send(signal: SignalName): void {
    const text = signal === 'reply' ? draft.text : undefined;
    const images = signal === 'reply' ? draft.images : [];
    act(async () => {
      const result = await post<Receipt>(
        runPath(run.runId, signal),
        { question: shown?.id, text },
        images.map(({ file }) => file),
      );
      setLast(result);
      if (text !== undefined && result.outcome !== 'ignored') {
        draft.sent(text);
        draft.detach(images);
      }
      if (shown && result.outcome === 'answered') reading.finish(shown.id);
      if (document.activeElement !== field.current) focusContent();
      onChange();
    });
  }

  /** Only a click does this, so that keys meant for a note start no run. */
  function followUp(request: Pick<ContinueOptions, 'text' | 'catchUp' | 'quick'>): void {
    const { images } = draft;
    act(async () => {
      const { runId } = await post<ContinuedRun>(
        runPath(run.runId, 'continue'),
        request,
        images.map(({ file }) => file),
      );
      draft.sent(request.text ?? '');
      draft.detach(images);
      location.hash = runLink(runId);
    });
  }

  function turnToQuestion(): void {
    reading.show();
    location.hash = runLink(run.runId);
    scrollToTop();
    focusContent();
  }

  /** Text is never dropped by a click, so a button that sends none waits until the field is empty. */
  function button(signal: 'approve' | 'resume'): JSX.Element | undefined {
    if (!shown?.actions[signal] || !inView) return undefined;
    const ready = settled && !busy && !writing;
    return (
      <button
        key={`${shown.id} ${signal}`}
        type="button"
        class={writing || (signal === 'approve' && shown.actions.resume) ? undefined : 'primary'}
        title={writing ? 'Send or clear your text first' : undefined}
        aria-disabled={!ready}
        onClick={() => ready && send(signal)}
      >
        {capitalized(signal)}
      </button>
    );
  }

  return (
    <form
      class={run.question ? 'answer-bar asking' : 'answer-bar'}
      aria-label="Answer"
      onKeyDown={submitOnCtrlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        if (canReply) send('reply');
      }}
    >
      <div class="says" role="status">
        {shown && <Legend question={shown} />}
        {unread && <strong>A new question has come: {unread.title}</strong>}
        {ended && endedUnderText.current && <span>The run has ended, so this text was not sent.</span>}
        {(error || receipt) && (
          <span class={error || receipt?.outcome === 'ignored' ? 'bad' : 'muted'}>{error ?? receipt?.detail}</span>
        )}
      </div>
      <DraftImages draft={draft} />
      <textarea
        ref={field}
        rows={1}
        aria-label="Your answer or note"
        placeholder={ended ? 'What next? A follow-up goes on from this run' : placeholder(reading)}
        value={draft.text}
        onInput={(event) => draft.set(event.currentTarget.value)}
        {...takingImages(draft)}
      />
      <div class="buttons">
        {replyLabel && (
          <button key={shown?.id ?? 'note'} class={writing ? 'primary' : undefined} aria-disabled={!canReply || busy}>
            {replyLabel}
          </button>
        )}
        {run.status === 'reviewed' && leavesWork(run) && !writing && (
          <button type="button" title="On a branch of its own" aria-disabled={busy} onClick={() => followUp({})}>
            Fix the findings
          </button>
        )}
        {run.status === 'delivered' && !writing && (
          <button
            type="button"
            title="Merge the branch that the work started from"
            aria-disabled={busy}
            onClick={() => followUp({ catchUp: true })}
          >
            Catch up
          </button>
        )}
        {ended && writing && (
          <button
            type="button"
            title="For a small task: no plan, and one judge"
            aria-disabled={busy}
            onClick={() => followUp({ text: draft.text, quick: true })}
          >
            Quick change
          </button>
        )}
        {ended && !run.following && (
          <button
            type="button"
            class={writing ? 'primary' : undefined}
            aria-disabled={!writing || busy}
            onClick={() => writing && followUp({ text: draft.text })}
          >
            Continue
          </button>
        )}
        {button('resume')}
        {button('approve')}
        {(unread || (shown && !inView)) && (
          <button key="read" type="button" class="primary" onClick={turnToQuestion}>
            Read the question
          </button>
        )}
      </div>
    </form>
  );
}

function Legend({ question: { title, actions } }: { question: Question }): JSX.Element {
  return (
    <p class="facts legend">
      <strong>{title}</strong>
      {SIGNALS.filter((signal) => actions[signal]).map((signal) => (
        <span>
          <b>{capitalized(signal)}:</b> {actions[signal]}
        </span>
      ))}
    </p>
  );
}

function placeholder({ shown, unread }: Reading): string {
  if (unread) return 'Read the question first';
  if (!shown?.actions.reply) return 'A note, which Code or the Architect must answer';
  return shown.kind === 'plan' ? 'What should change in the plan?' : 'Your answer';
}
