import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { needsAdmin } from '../../../domain/questions/questions';
import { hasEnded, type RunView } from '../../../domain/run/run-view';
import { clip, count, oneLine } from '../../wording';
import { type Choice, choicesFor, replyLabel } from './choices';
import { type Comments, withComments } from './diff/comments';
import type { Draft } from './drafts';
import { FollowUp } from './follow-up';
import { DraftImages, takingImages } from './images';
import { useKept } from './kept';
import { focusContent, submitOnCtrlEnter, useKeys } from './keys';
import { inPageWords } from './page-words';
import type { Reading } from './reading';
import { useRights } from './rights';
import { runLink, type Tab } from './route';
import { scrollToTop } from './scrolling';
import { useSending } from './sending';

interface Props {
  run: RunView;
  tab: Tab;
  reading: Reading;
  draft: Draft;
  comments: Comments;
  onChange: () => void;
}

/**
 * One field serves notes, answers and follow-ups, so that no update of the run replaces it under the person's hands.
 * All that the bar says is derived from the run as it is now.
 */
export function AnswerBar({ run, tab, reading, draft, comments, onChange }: Props): JSX.Element {
  const { shown, unread, elsewhere, settled } = reading;
  const field = useRef<HTMLTextAreaElement>(null);
  useKeys({ r: () => field.current?.focus() });
  const ended = hasEnded(run.status);
  const writing = !draft.isEmpty;
  const [begunLive, setBegunLive] = useKept(`begun live ${run.runId}`, false);

  const { busy, error, receipt, send } = useSending(run, (outgoing, { outcome }) => {
    if (outcome !== 'ignored' && outgoing.comments) comments.drop(outgoing.comments);
    else if (outcome !== 'ignored') draft.drop(outgoing);
    if (elsewhere && !unread) reading.show();
    if (document.activeElement !== field.current) focusContent();
    onChange();
  });

  const topic = shown && run.topic;
  const { admin } = useRights();
  const forAdmins = !admin && topic && needsAdmin(topic);
  const choices = topic ? choicesFor(topic).filter(({ signal }) => !forAdmins || signal !== 'approve') : [];
  const inView = tab === 'overview' || (tab === 'plan' && shown?.kind === 'plan');
  const canSend = !ended && !unread && writing && settled && !busy;
  const sendText = (): void => {
    if (canSend)
      send({ signal: 'reply', question: shown?.actions.reply && shown.id, text: draft.text, images: draft.images });
  };

  function turnToQuestion(): void {
    reading.show();
    location.hash = runLink(run.runId);
    scrollToTop();
    focusContent();
  }

  /** Text is never dropped by a click, so a button that does not send it waits until the field is empty. */
  function choiceButton({ label, signal, text }: Choice, index: number): JSX.Element {
    const ready = settled && !busy && !writing;
    return (
      <button
        key={`${shown?.id} ${label}`}
        type="button"
        class={index === 0 && !writing ? 'primary' : undefined}
        title={writing ? 'Send or clear your text first' : undefined}
        aria-disabled={!ready}
        onClick={() => ready && send({ signal, question: shown?.id, text })}
      >
        {label}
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
        // These words were an answer. Only a click on the button that says so makes them a note.
        if (!elsewhere) sendText();
      }}
    >
      <div class="says" role="status">
        {shown && (
          <p class="facts legend">
            <strong>{shown.title}</strong>
            {['tests', 'notes', 'findings'].includes(shown.kind) && <span>In your text, {shown.actions.reply}</span>}
            {forAdmins && <span>Only an admin can {shown.actions.approve}.</span>}
          </p>
        )}
        {elsewhere && (writing || !ended) && <span>{answeredElsewhere(elsewhere, writing)}</span>}
        {unread && <strong>A new question has come: {unread.title}</strong>}
        {ended && writing && begunLive && <span>The run has ended, so this text was not sent.</span>}
        {ended && comments.all.length > 0 && (
          <span>A follow-up takes your {count(comments.all.length, 'comment')} along.</span>
        )}
        {error && <span class="bad">{error}</span>}
        {receipt && <span class={receipt.outcome === 'ignored' ? 'bad' : 'muted'}>{inPageWords(receipt.detail)}</span>}
      </div>
      <DraftImages draft={draft} />
      <textarea
        ref={field}
        rows={1}
        aria-label="Your answer or note"
        placeholder={ended ? 'What next? A follow-up goes on from this run' : placeholder(reading)}
        value={draft.text}
        onInput={(event) => {
          if (!writing) setBegunLive(() => !ended);
          if (!writing && elsewhere && !unread) reading.show();
          draft.set(event.currentTarget.value);
        }}
        {...takingImages(draft)}
      />
      {ended ? (
        <FollowUp run={run} draft={draft} comments={comments} />
      ) : (
        <div class="buttons">
          {comments.all.length > 0 && (
            <button
              key="comments"
              type="button"
              class={writing || run.question ? undefined : 'primary'}
              aria-disabled={busy}
              onClick={() => send({ signal: 'reply', text: withComments('', comments.all), comments: comments.all })}
            >
              Send {count(comments.all.length, 'comment')} as a note
            </button>
          )}
          {!unread && (
            <button
              key={shown?.id ?? 'note'}
              type="button"
              class={writing && !elsewhere ? 'primary' : undefined}
              aria-disabled={!canSend}
              onClick={sendText}
            >
              {topic && shown.actions.reply ? replyLabel(topic, draft.text) : 'Send as a note'}
            </button>
          )}
          {inView && choices.map(choiceButton).reverse()}
          {(unread || (shown && !inView)) && (
            <button key="read" type="button" class="primary" onClick={turnToQuestion}>
              Read the question
            </button>
          )}
        </div>
      )}
    </form>
  );
}

function answeredElsewhere({ title, receipt }: NonNullable<Reading['elsewhere']>, writing: boolean): string {
  const words = receipt.text ? ` “${clip(oneLine(receipt.text), 200)}”` : '';
  const unsent = writing ? ' Your text was not sent.' : '';
  return `“${title}” was answered elsewhere, by ${receipt.sender}:${words} ${inPageWords(receipt.detail)}${unsent}`;
}

function placeholder({ shown, unread }: Reading): string {
  if (unread) return 'Read the question first';
  if (!shown?.actions.reply) return 'A note, which Code or the Architect must answer';
  return shown.kind === 'plan' ? 'What should change in the plan?' : 'Your answer';
}
