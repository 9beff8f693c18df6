import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Question, Receipt } from '../../../../domain/questions/questions';
import type { RunView } from '../../../../domain/run/run-view';
import { answeredBy, sentBy } from '../../../wording';
import { when } from '../format';
import { TaggedImages } from '../images';
import { Markdown } from '../markdown';
import { inPageWords } from '../page-words';
import { Badge, Card } from '../parts';

/** Each earlier question with its answer, and between them all else that was sent. */
export function History({ run }: { run: RunView }): JSX.Element | null {
  const { asked = [], signals } = run;
  const closes = ({ question, outcome }: Receipt, { id }: Question): boolean =>
    question === id && outcome === 'answered';
  const unanswered = asked.filter((question) => !signals.some((receipt) => closes(receipt, question)));
  if (asked.length + signals.length === 0) return null;
  return (
    <Card title="Answers and notes">
      <ol class="rows">
        {signals.map((receipt) => {
          const question = asked.find((one) => closes(receipt, one));
          return (
            <li>
              {question && <Asked question={question} />}
              <Sent run={run} receipt={receipt} />
            </li>
          );
        })}
        {unanswered.map((question) => (
          <li>
            <Asked question={question} />
            <p class="muted">The run ended without an answer.</p>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Asked({ question }: { question: Question }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="asked" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="line">
        <b class="grow">{question.title}</b>
      </summary>
      {open && <Markdown text={question.body} />}
    </details>
  );
}

function Sent({ run, receipt }: { run: RunView; receipt: Receipt }): JSX.Element {
  const message = run.messages?.find(({ id }) => id === receipt.message);
  return (
    <>
      <div class="line">
        <span class="grow muted">
          {sentBy(receipt)}, {when(receipt.at)}
        </span>
        {receipt.outcome === 'ignored' && <Badge tone="warn">ignored</Badge>}
        {message && !message.answer && <Badge tone="busy">{run.endedAt ? 'not answered' : 'not answered yet'}</Badge>}
      </div>
      {receipt.text && <blockquote class="verbatim">{receipt.text}</blockquote>}
      <TaggedImages runId={run.runId} text={receipt.text ?? ''} />
      {message?.answer ? (
        <>
          <b>{answeredBy(message.answer)}</b>
          <Markdown text={message.answer.text} />
        </>
      ) : (
        <p>{receipt.outcome === 'noted' ? 'Kept as a note.' : inPageWords(receipt.detail)}</p>
      )}
    </>
  );
}
