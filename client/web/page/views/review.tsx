import type { JSX } from 'preact';
import type { Finding, Note } from '../../../../domain/review/types';
import type { RunView } from '../../../../domain/run/run-view';
import { whyUnread } from '../../../wording';
import { capitalized } from '../format';
import { Markdown } from '../markdown';
import { Badge, Card, Command, Empty } from '../parts';
import { targetIf } from '../scrolling';
import { FindingPlace, FindingStatus, shownFindings, TONES } from './finding';

export function Review({ run, chosen }: { run: RunView; chosen?: string }): JSX.Element {
  const { unread = [] } = run;
  const findings = shownFindings(run);
  const unfinished = run.stages.flatMap((stage) => stage.unfinished ?? []);
  return (
    <>
      <Card title="Findings" aside="from the Breaker, judged by the Skeptic">
        {!findings.length && <Empty>No findings.</Empty>}
        <ol class="rows">
          {findings.map((finding) => (
            <li key={finding.id} {...targetIf(finding.id === chosen)}>
              <FindingRow runId={run.runId} finding={finding} />
            </li>
          ))}
        </ol>
      </Card>
      <Card title="Notes" aside={run.review ? 'from the Curator' : 'from the Curator, answered by Code'}>
        {!run.notes.length && <Empty>No notes.</Empty>}
        <ol class="rows">
          {run.notes.map((note) => (
            <li key={note.id} {...targetIf(note.id === chosen)}>
              <NoteRow note={note} />
            </li>
          ))}
        </ol>
      </Card>
      {unfinished.length > 0 && (
        <Card title="Unfinished parts" aside="left by agents, for Code to finish">
          <ol class="rows">
            {unfinished.map(({ agent, report }) => (
              <li>
                <b>{agent}</b>
                <Markdown text={report} />
              </li>
            ))}
          </ol>
        </Card>
      )}
      {unread.length > 0 && (
        <Card title="Files that no judge read">
          <ol class="rows">
            {unread.map((file) => (
              <li key={file.path} class="line">
                <code class="grow">{file.path}</code>
                <span class="muted">{whyUnread(file)}</span>
              </li>
            ))}
          </ol>
        </Card>
      )}
    </>
  );
}

function FindingRow({ runId, finding }: { runId: string; finding: Finding }): JSX.Element {
  return (
    <>
      <div class="line">
        <Badge tone={TONES[finding.severity]}>{finding.severity}</Badge>
        <b class="grow">{finding.title}</b>
        <FindingStatus finding={finding} />
      </div>
      <p class="facts">
        <span>{finding.id}</span>
        <FindingPlace runId={runId} finding={finding} />
        <span>
          stage {finding.stage}, round {finding.round}
        </span>
        {finding.raisedAs && <span>raised as {finding.raisedAs}</span>}
        {finding.older && <span>older than this run</span>}
      </p>
      <dl class="thread">
        {finding.earlier?.map(({ by, text }) => (
          <Remark by={by} text={`Earlier: ${text}`} />
        ))}
        <Remark by="breaker" text={finding.detail}>
          {finding.reproduction && <Command {...finding.reproduction} />}
        </Remark>
        <Remark by="skeptic" text={finding.ruling} />
        <Remark by="reviewer" text={finding.fix} />
        <Remark by="code" text={finding.answer} />
      </dl>
    </>
  );
}

function NoteRow({ note }: { note: Note }): JSX.Element {
  return (
    <>
      <div class="line">
        <b class="grow">{note.title}</b>
        <Badge tone={TONES[note.status]}>{note.status}</Badge>
      </div>
      <p class="facts">
        <span>{note.id}</span>
        <span>stage {note.stage}</span>
        {note.repeats && <span>{`${note.status === 'merged' ? 'repeats' : 'may repeat'} ${note.repeats}`}</span>}
      </p>
      <dl class="thread">
        <Remark by="curator" text={note.detail} />
        {note.thread.map(({ by, text }) => (
          <Remark by={by} text={text} />
        ))}
      </dl>
    </>
  );
}

function Remark({ by, text, children }: { by: string; text?: string; children?: JSX.Element }): JSX.Element | null {
  if (!text && !children) return null;
  return (
    <>
      <dt class="seat" data-seat={by}>
        {capitalized(by)}
      </dt>
      <dd>
        <Markdown text={text ?? ''} />
        {children}
      </dd>
    </>
  );
}
