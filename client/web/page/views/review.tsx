import type { JSX } from 'preact';
import { confirmedFindings } from '../../../../domain/review/outcome';
import type { Finding, Note, Severity } from '../../../../domain/review/types';
import type { RunView } from '../../../../domain/run/run-view';
import { whyUnread } from '../../../wording';
import { capitalized } from '../format';
import { Markdown } from '../markdown';
import { Badge, Card, Command, Empty, type Tone } from '../parts';

const TONES: Record<Severity | Finding['status'] | Note['status'], Tone> = {
  critical: 'bad',
  major: 'warn',
  minor: 'plain',
  open: 'busy',
  confirmed: 'bad',
  answered: 'busy',
  held: 'warn',
  fixed: 'good',
  refuted: 'plain',
  reported: 'warn',
  accepted: 'good',
  merged: 'plain',
  dropped: 'plain',
};

export function Review({ run }: { run: RunView }): JSX.Element {
  const { unread = [] } = run;
  const findings = run.review ? confirmedFindings(run.findings) : run.findings;
  const unfinished = run.stages.flatMap((stage) => stage.unfinished ?? []);
  return (
    <>
      <Card title="Findings" aside="from the Breaker, judged by the Skeptic">
        {!findings.length && <Empty>No findings.</Empty>}
        <ol class="rows">
          {findings.map((finding) => (
            <FindingRow key={finding.id} finding={finding} />
          ))}
        </ol>
      </Card>
      <Card title="Notes" aside={run.review ? 'from the Curator' : 'from the Curator, answered by Code'}>
        {!run.notes.length && <Empty>No notes.</Empty>}
        <ol class="rows">
          {run.notes.map((note) => (
            <NoteRow key={note.id} note={note} />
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

function FindingRow({ finding }: { finding: Finding }): JSX.Element {
  const letThrough = finding.status === 'accepted';
  return (
    <li>
      <div class="line">
        <Badge tone={TONES[finding.severity]}>{finding.severity}</Badge>
        <b class="grow">{finding.title}</b>
        <Badge tone={letThrough ? 'warn' : TONES[finding.status]}>{letThrough ? 'let through' : finding.status}</Badge>
      </div>
      <p class="facts">
        <span>{finding.id}</span>
        <code>{finding.place}</code>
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
    </li>
  );
}

function NoteRow({ note }: { note: Note }): JSX.Element {
  return (
    <li>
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
    </li>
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
