import type { JSX } from 'preact';
import { seatName, SEATS } from '../../../../domain/models/seats';
import type { Message, Question } from '../../../../domain/questions/questions';
import type { RunView, StageView } from '../../../../domain/run/run-view';
import { answeredBy, behindText, count, dollars, nothingKept, sentBy, shortCommit } from '../../../wording';
import { compact, when } from '../format';
import { Markdown } from '../markdown';
import { Badge, Card, Empty, Notice, type Tone } from '../parts';
import { runLink } from '../route';
import { PullRequest } from './pull-request';
import { ReviewOutcome } from './review-outcome';
import { Timeline } from './timeline';

const STAGE_TONES: Record<StageView['status'], Tone> = {
  pending: 'plain',
  active: 'busy',
  passed: 'good',
  stopped: 'plain',
};

export function Overview({ run, question }: { run: RunView; question?: Question }): JSX.Element {
  return (
    <>
      {question && (
        <section class="card question" aria-label="Question">
          <header>
            <h2>{question.title}</h2>
            <div class="aside">asked {when(question.openedAt)}</div>
          </header>
          <Markdown text={question.body} />
        </section>
      )}
      <Outcome run={run} />
      {run.behind && <Notice tone="warn">{behindText(run.behind)}</Notice>}
      <PullRequest run={run} />
      {!run.following && <Timeline run={run} />}
      <div class="columns">
        <div class="stack">
          {!run.answer && !run.following && !run.review && <Stages run={run} />}
          <Card title="Task" aside={run.parent && <a href={runLink(run.parent)}>continues run {run.parent}</a>}>
            <p class="task">{run.task}</p>
          </Card>
          {run.signals.length > 0 && <Answers run={run} />}
        </div>
        <div class="stack">
          {!run.following && <Spend run={run} />}
          {run.warnings.map((warning) => (
            <Notice tone="warn">{warning}</Notice>
          ))}
        </div>
      </div>
    </>
  );
}

function Outcome({ run }: { run: RunView }): JSX.Element | null {
  if (run.failure) return <Notice tone="bad">{run.failure}</Notice>;
  if (run.status === 'reviewed') return <ReviewOutcome run={run} />;
  if (run.answer) {
    return (
      <Card title="Answer" aside="nothing was changed">
        <Markdown text={run.answer} />
        {run.answeredBy?.concerns.map((concern) => (
          <Notice tone="warn">The Curator doubts it: {concern}</Notice>
        ))}
      </Card>
    );
  }
  if (run.status === 'cancelled' && !run.branch) return <Notice tone="plain">Cancelled. {nothingKept(run)}</Notice>;
  if (!run.branch) return null;
  const delivered = run.status === 'delivered';
  return (
    <Notice tone={delivered ? 'good' : 'plain'}>
      <span>
        {delivered ? 'Delivered on ' : 'The unfinished work is on '}
        <code class="select">{run.branch}</code>
      </span>
      <a href={runLink(run.runId, 'changes')}>Read the changes</a>
      <a href={runLink(run.runId, 'report')}>Read the report</a>
    </Notice>
  );
}

function Stages({ run }: { run: RunView }): JSX.Element {
  return (
    <Card title="Stages">
      {!run.stages.length && <Empty>The stages come with the plan.</Empty>}
      <ol class="rows">
        {run.stages.map((stage) => (
          <li class="line">
            <span class="muted">{stage.number}</span>
            <span class="grow">{stage.title}</span>
            {stage.rounds > 0 && <span class="muted">{count(stage.rounds, 'round')}</span>}
            {stage.commit && <code class="muted">{shortCommit(stage.commit)}</code>}
            <Badge tone={STAGE_TONES[stage.status]}>{stage.status}</Badge>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Answers({ run }: { run: RunView }): JSX.Element {
  return (
    <Card title="Answers and notes">
      <ol class="rows">
        {run.signals.map((receipt) => (
          <li>
            <div class="line">
              <b>{receipt.signal}</b>
              <span class="grow muted">
                {sentBy(receipt)}, {when(receipt.at)}
              </span>
              <Badge tone={receipt.outcome === 'ignored' ? 'warn' : 'plain'}>{receipt.outcome}</Badge>
            </div>
            {receipt.text && <blockquote class="verbatim">{receipt.text}</blockquote>}
            <p class="muted">{receipt.detail}</p>
            <SeatsAnswer message={run.messages?.find(({ id }) => id === receipt.message)} />
          </li>
        ))}
      </ol>
    </Card>
  );
}

function SeatsAnswer({ message }: { message?: Message }): JSX.Element | null {
  if (!message) return null;
  if (!message.answer) return <Badge tone="busy">not answered yet</Badge>;
  return (
    <>
      <b>{answeredBy(message.answer)}</b>
      <Markdown text={message.answer.text} />
    </>
  );
}

function Spend({ run }: { run: RunView }): JSX.Element {
  if (!run.spend.lines.length) {
    return (
      <Card title="Spend">
        <Empty>No model has been called yet.</Empty>
      </Card>
    );
  }
  return (
    <Card title="Spend" aside={run.independence && `independence: ${run.independence}`}>
      <div class="scroll-x">
        <table>
          <thead>
            <tr>
              <th>Seat</th>
              <th>Model</th>
              <th class="number">In</th>
              <th class="number">Out</th>
              <th class="number">Cost</th>
            </tr>
          </thead>
          <tbody>
            {SEATS.flatMap((seat) => run.spend.lines.filter((line) => line.seat === seat)).map((line) => (
              <tr title={`${line.lab}: ${count(line.requests, 'request')}, ${compact(line.cached)} tokens cached`}>
                <td>
                  <span class="seat" data-seat={line.seat}>
                    {seatName(line.seat)}
                  </span>
                </td>
                <td class="muted">{line.model}</td>
                <td class="number">{compact(line.input)}</td>
                <td class="number">{compact(line.output)}</td>
                <td class="number">{line.usd === null ? 'no price' : dollars(line.usd)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
