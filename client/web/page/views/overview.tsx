import type { JSX } from 'preact';
import { seatName, SEATS } from '../../../../domain/models/seats';
import type { Question } from '../../../../domain/questions/questions';
import type { RunView, StageView } from '../../../../domain/run/run-view';
import { behindText, count, dollars, nothingKept, shortCommit } from '../../../wording';
import type { ChangedFile } from '../diff/files';
import { compact, when } from '../format';
import { TaggedImages } from '../images';
import { Markdown } from '../markdown';
import { Badge, Card, Empty, Notice, type Tone } from '../parts';
import { runLink, type Tab } from '../route';
import { Decision } from './decision';
import { History } from './history';
import { PullRequest } from './pull-request';
import { ReviewOutcome } from './review-outcome';
import { Timeline } from './timeline';

const STAGE_TONES: Record<StageView['status'], Tone> = {
  pending: 'plain',
  active: 'busy',
  passed: 'good',
  stopped: 'plain',
};

export function Overview(props: { run: RunView; question?: Question; files?: ChangedFile[] }): JSX.Element {
  const { run, question, files } = props;
  return (
    <>
      {question && (
        <section class="card question" aria-label="Question">
          <header>
            <h2>{question.title}</h2>
            <div class="aside facts">
              <Cause run={run} />
              <span>asked {when(question.openedAt)}</span>
            </div>
          </header>
          <Markdown text={question.body} />
        </section>
      )}
      {run.failure && <Notice tone="bad">{run.failure}</Notice>}
      <Outcome run={run} />
      {(run.commit || Boolean(files?.length)) && !run.following && !run.answer && <Decision run={run} files={files} />}
      {run.warnings.map((warning) => (
        <Notice tone="warn">{warning}</Notice>
      ))}
      {run.behind && <Notice tone="warn">{behindText(run.behind)}</Notice>}
      <PullRequest run={run} />
      {!run.following && <Timeline run={run} />}
      <div class="columns">
        <div class="stack">
          {!run.answer && !run.following && !run.review && <Stages run={run} />}
          <Card title="Task" aside={run.parent && <a href={runLink(run.parent)}>continues an earlier run</a>}>
            <div class="task" tabIndex={0}>
              {run.task}
              <TaggedImages runId={run.runId} text={run.task} />
            </div>
          </Card>
          <History run={run} />
        </div>
        {!run.following && (
          <div class="stack">
            <Spend run={run} />
          </div>
        )}
      </div>
    </>
  );
}

/** Leads to what the open question is about. */
function Cause({ run: { runId, topic, gates } }: { run: RunView }): JSX.Element | null {
  const to = (label: string, tab: Tab, item?: string): JSX.Element => <a href={runLink(runId, tab, item)}>{label}</a>;
  if (topic && 'assignment' in topic && topic.assignment) return to('What the seat did', 'logs', topic.assignment);
  switch (topic?.kind === 'limit' ? `${topic.limit} limit` : topic?.kind) {
    case 'tests':
    case 'gate limit':
      return to("The gate's output", 'logs', `jobs/${gates.at(-1)?.commit}`);
    case 'notes':
    case 'findings':
    case 'review limit':
      return to('The review', 'review');
    case 'criteria limit':
      return to('The evidence', 'evidence');
    default:
      return null;
  }
}

function Outcome({ run }: { run: RunView }): JSX.Element | null {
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
  if (run.status === 'cancelled' && !run.branch && !run.failure)
    return <Notice tone="plain">Cancelled. {nothingKept(run)}</Notice>;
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

function Spend({ run }: { run: RunView }): JSX.Element {
  if (!run.spend.lines.length) {
    return (
      <Card title="Spend">
        <Empty>{run.endedAt ? 'No model was called.' : 'No model has been called yet.'}</Empty>
      </Card>
    );
  }
  return (
    <Card title="Spend" aside={run.independence && `independence: ${run.independence}`}>
      <div class="scroll-x" tabIndex={0}>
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
