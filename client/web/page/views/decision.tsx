import type { ComponentChildren, JSX } from 'preact';
import { OPEN_FINDINGS } from '../../../../domain/report/parts';
import { STRENGTHS } from '../../../../domain/review/strength';
import type { Strength } from '../../../../domain/review/types';
import type { DecisionView, Excuse, RunView } from '../../../../domain/run/run-view';
import { count, dollars, duration, testCounts } from '../../../wording';
import { Tally } from '../diff/file';
import { type ChangedFile, totalOf } from '../diff/files';
import { Badge, type Tone } from '../parts';
import { runLink, type Tab } from '../route';
import { FindingLine, shownFindings } from './finding';

const EXCUSABLE =
  'Only tests of the base are at issue. If that is meant, review it again and name them as tests that may change.';

/** What a reviewer decides by: the figures, and under them whatever is not simply in order. */
export function Decision({ run, files }: { run: RunView; files?: ChangedFile[] }): JSX.Element {
  const to = (tab: Tab, item?: string): string => runLink(run.runId, tab, item);
  const findings = shownFindings(run);
  const open = findings.filter(({ status }) => OPEN_FINDINGS[status]);
  const fixed = findings.filter(({ status }) => status === 'fixed');
  const gate = run.gates.findLast(({ stage }) => stage !== undefined);
  const toGate = to('evidence', gate && `gate-${run.gates.indexOf(gate) + 1}`);
  const excuses = byReason(run.excuses.filter(({ tests }) => tests.length > 0));
  const excused = new Set(excuses.flatMap(({ tests }) => tests)).size;
  const flaky = new Set(run.gates.flatMap((one) => one.flaky)).size;
  const unproven = run.stages.flatMap(({ criteria }) => criteria).filter(({ missing }) => missing);
  const notes = run.notes.filter(({ status }) => status !== 'accepted' && status !== 'merged');
  const disputes = run.meeting.filter(({ agreed, debateRounds }) => !agreed || debateRounds > 0);

  return (
    <section class="card" aria-label="At a glance">
      <div class="tiles">
        <Tile name="Changes" href={to('changes')} figure={files ? count(files.length, 'file') : '…'}>
          {files && <Tally {...totalOf(files)} />}
        </Tile>
        <Tile
          name="Tests"
          href={toGate}
          figure={!gate ? 'Not run' : !gate.green ? 'Red' : excused > 0 ? `${excused} excused` : 'Green'}
          tone={gate && (!gate.green ? 'bad' : excused > 0 ? 'warn' : 'good')}
        >
          {gate && testCounts(gate.tests) + (flaky > 0 ? `, ${flaky} flaky` : '')}
        </Tile>
        <Criteria run={run} />
        <Tile name="Findings" href={to('review')} figure={`${open.length} open`} tone={open[0] && 'warn'}>
          {!run.review && `${fixed.length} fixed`}
        </Tile>
        <Tile name="Cost" href={to('report')} figure={dollars(run.spend.usd)}>
          {duration(run.time.work)} of work
        </Tile>
      </div>
      <ul class="rows">
        {gate?.green === false && (
          <Point
            tone="bad"
            label="red"
            href={toGate}
            text={gate.reasons.join(' ')}
            detail={run.review?.excusable ? EXCUSABLE : undefined}
          />
        )}
        {unproven.map(({ id, text, missing }) => (
          <Point tone="bad" label="no evidence" href={to('evidence', id)} text={text} detail={missing} />
        ))}
        {open.map((finding) => (
          <li>
            <FindingLine runId={run.runId} finding={finding} />
          </li>
        ))}
        {excuses.map(({ tests, reason, by }) => (
          <Point
            tone="warn"
            label="excused"
            href={to('evidence', 'excused')}
            text={tests.length > 1 ? count(tests.length, 'test') : tests.join()}
            detail={`${reason} (excused by ${by})`}
          />
        ))}
        {notes.map(({ id, title, status }) => (
          <Point label={`note, ${status}`} href={to('review', id)} text={title} />
        ))}
        {disputes.map((one) => (
          <Point label="dispute" href={to('plan', one.id)} text={one.question} detail={endOfDispute(one)} />
        ))}
      </ul>
    </section>
  );
}

function Criteria({ run }: { run: RunView }): JSX.Element | null {
  const all = run.stages.flatMap((stage) => stage.criteria);
  const met = all.filter(({ evidence, missing }) => evidence.length > 0 && !missing);
  if (all.length === 0) return null;
  const tone = all.some(({ missing }) => missing) ? 'bad' : met.length === all.length ? 'good' : undefined;
  return (
    <Tile
      name="Criteria"
      href={runLink(run.runId, 'evidence')}
      figure={`${met.length} of ${all.length} met`}
      tone={tone}
    >
      {(Object.keys(STRENGTHS) as Strength[]).map((strength) => {
        const { length } = met.filter((criterion) => criterion.strength === strength);
        return length > 0 && <div>{`${length} ${STRENGTHS[strength]}`}</div>;
      })}
    </Tile>
  );
}

function Tile(props: {
  name: string;
  href: string;
  figure: string;
  tone?: Tone;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <a href={props.href}>
      <span class="name">{props.name}</span>
      <b class={props.tone}>{props.figure}</b>
      <div class="muted">{props.children}</div>
    </a>
  );
}

function Point(props: { tone?: Tone; label: string; href: string; text: string; detail?: string }): JSX.Element {
  return (
    <li>
      <div class="line">
        <Badge tone={props.tone}>{props.label}</Badge>
        <a class="grow" href={props.href}>
          {props.text}
        </a>
      </div>
      {props.detail && <p class="muted">{props.detail}</p>}
    </li>
  );
}

/** One answer excuses many tests for the same reason. */
export function byReason(excuses: Excuse[]): Pick<Excuse, 'reason' | 'by' | 'tests'>[] {
  const groups = new Map<string, Pick<Excuse, 'reason' | 'by' | 'tests'>>();
  for (const { change, reason: given, by, tests, pattern } of excuses) {
    const reason = change ?? given;
    const group = groups.get(`${by} ${reason}`) ?? { reason, by, tests: [] };
    for (const test of tests.length > 0 ? tests : [pattern]) group.tests.push(test);
    groups.set(`${by} ${reason}`, group);
  }
  return [...groups.values()].map((group) => ({ ...group, tests: [...new Set(group.tests)] }));
}

export function endOfDispute({ agreed, chosen, options, votes }: DecisionView): string {
  const option = options.find(({ id, text }) => (agreed ? id === agreed : text === chosen));
  if (agreed) return `All came to choose: ${option?.text}`;
  if (!chosen) return "The seats did not agree. The plan's design says which way it goes.";
  const backers = votes.filter((vote) => vote.option === option?.id).length;
  return `The plan took: ${chosen} (${backers} of ${count(votes.length, 'vote')})`;
}
