import type { JSX } from 'preact';
import { confirmedFindings } from '../../../../domain/review/outcome';
import type { Finding, Note, Severity } from '../../../../domain/review/types';
import type { RunView } from '../../../../domain/run/run-view';
import { placeNamed } from '../diff/files';
import { Markdown } from '../markdown';
import { Badge, type Tone } from '../parts';
import { placeLink, runLink } from '../route';

export const TONES: Record<Severity | Finding['status'] | Note['status'], Tone> = {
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

/** A review tells only of what the Skeptic confirmed. */
export function shownFindings({ review, findings }: RunView): Finding[] {
  return review ? confirmedFindings(findings) : findings;
}

export function FindingStatus({ finding: { status } }: { finding: Finding }): JSX.Element {
  if (status === 'accepted') return <Badge tone="warn">let through</Badge>;
  return <Badge tone={TONES[status]}>{status}</Badge>;
}

export function FindingPlace({ runId, finding: { place } }: { runId: string; finding: Finding }): JSX.Element | null {
  if (!place) return null;
  return (
    <a href={placeLink(runId, placeNamed(place))}>
      <code>{place}</code>
    </a>
  );
}

/** A finding away from the Review tab, to which it leads. `inFull` is for the diff, where its place needs no link. */
export function FindingLine(props: { runId: string; finding: Finding; inFull?: boolean }): JSX.Element {
  const { runId, finding, inFull } = props;
  return (
    <>
      <div class="line">
        <Badge tone={TONES[finding.severity]}>{finding.severity}</Badge>
        <a class="grow" href={runLink(runId, 'review', finding.id)}>
          {finding.title}
        </a>
        {!inFull && <FindingPlace {...props} />}
        {inFull && finding.status === 'fixed' && <span class="muted">where it was before the fix</span>}
        <FindingStatus finding={finding} />
      </div>
      {inFull && finding.status !== 'fixed' && <Markdown text={finding.detail} />}
    </>
  );
}
