import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type GateView } from '../../../../domain/gate/gate';
import { type Seat, seatName, SEATS } from '../../../../domain/models/seats';
import { type AssignmentView, hasEnded, type RunView } from '../../../../domain/run/run-view';
import { duration, shortCommit } from '../../../wording';
import { Card } from '../parts';
import { runLink } from '../route';
import { around, type Span, stackRows, type TimeScale, timeScale } from '../time-scale';

interface Bar extends Span {
  key: string;
  label: string;
  detail: string;
  look: string;
  href: string;
  stage?: number;
}

interface Lane {
  id: Seat | 'gate';
  name: string;
  who: string;
  doing?: string;
  bars: Bar[];
}

export function Timeline({ run }: { run: RunView }): JSX.Element {
  const clock = useClock(!hasEnded(run.status));
  const end = run.endedAt ? Date.parse(run.endedAt) : clock;
  const lanes = SEATS.map((seat) => seatLane(run, seat, end));
  lanes.splice(SEATS.indexOf('code') + 1, 0, gateLane(run, end));

  const bars = lanes.flatMap((lane) => lane.bars);
  const start = Date.parse(run.createdAt);
  const scale = timeScale(bars, { from: start, to: Math.max(end, ...bars.map((bar) => bar.to)) });
  const stages = run.stages.flatMap(({ number }) => {
    const starts = bars.filter((bar) => bar.stage === number).map((bar) => bar.from);
    return starts.length ? [{ name: `Stage ${number}`, from: Math.min(...starts) }] : [];
  });
  const parts = [{ name: run.review ? 'Review' : 'Planning', from: start }, ...stages];

  return (
    <Card title="Timeline" aside={`${duration(Math.max(end - start, 0))} in all`}>
      <div class="timeline">
        <div class="backdrop" aria-hidden>
          {scale.pauses.map((pause) => (
            <span class="pause" style={place(scale, pause)} title={`Paused for ${duration(pause.to - pause.from)}`} />
          ))}
          {parts.map(({ name, from }, index) => (
            <span class="part" style={place(scale, { from, to: parts[index + 1]?.from ?? end })}>
              {name}
            </span>
          ))}
        </div>
        {lanes.map((lane) => (
          <LaneRow key={lane.id} lane={lane} scale={scale} />
        ))}
      </div>
    </Card>
  );
}

function LaneRow({ lane, scale }: { lane: Lane; scale: TimeScale }): JSX.Element {
  const bars = lane.bars.toSorted((a, b) => a.from - b.from);
  const rows = stackRows(bars);
  return (
    <div class="lane" data-seat={lane.id} role="group" aria-label={lane.name}>
      <div class="who">
        <b>{lane.name}</b>
        <span title={lane.who}>{lane.who}</span>
      </div>
      <div class="track" style={{ '--rows': Math.max(0, ...rows) + 1 }}>
        {bars.map((bar, index) => (
          <a
            key={bar.key}
            class={`bar ${bar.look}`}
            style={{ ...place(scale, bar), '--row': rows[index] }}
            href={bar.href}
            title={`${bar.detail} (${duration(bar.to - bar.from)})`}
            aria-label={bar.detail}
          >
            <span>{bar.label}</span>
          </a>
        ))}
      </div>
      {lane.doing && <p class="doing">{lane.doing}</p>}
    </div>
  );
}

function seatLane(run: RunView, seat: Seat, end: number): Lane {
  const own = run.assignments.filter((assignment) => assignment.seat === seat);
  const step = ({ agent, step, doing }: AssignmentView): string => `${agent ? `${agent}, ` : ''}step ${step}: ${doing}`;
  const active = own.filter(({ status }) => status === 'working' || status === 'waiting');
  return {
    id: seat,
    name: seatName(seat),
    who: [...new Set(own.flatMap(({ models }) => models.map((model) => model.lab)))].join(', '),
    doing: active.map(step).join('\n'),
    bars: own.flatMap((assignment) =>
      workOf(run, assignment, end).map((span, index) => ({
        ...span,
        key: `${assignment.id} ${index}`,
        label: assignment.agent ?? assignment.title,
        detail: `${seatName(seat)}: ${assignment.title}`,
        look: assignment.status,
        href: runLink(run.runId, 'logs', assignment.id),
        stage: assignment.stage,
      })),
    ),
  };
}

/** An assignment lasts through the questions that it raises, and those waits are not its work. */
function workOf(run: RunView, assignment: AssignmentView, end: number): Span[] {
  const waits = (run.waits ?? []).map(({ from, to }) => ({ from: Date.parse(from), to: Date.parse(to) }));
  if (run.question && assignment.status !== 'working') waits.push({ from: Date.parse(run.question.openedAt), to: end });
  const to = assignment.endedAt ? Date.parse(assignment.endedAt) : end;
  return around({ from: Date.parse(assignment.startedAt), to }, waits);
}

function gateLane(run: RunView, end: number): Lane {
  const href = runLink(run.runId, 'evidence');
  const bar = (gate: GateView, index: number): Bar => ({
    key: String(index),
    label: gate.green ? `✓ ${gate.tests.passed || ''}` : `✕ ${gate.tests.failed || ''}`,
    detail: `Gate on ${shortCommit(gate.commit)}: ${gate.green ? 'green' : 'red'}, ${gate.excused ? `${gate.excused} excused, ` : ''}${gate.tests.passed} passed`,
    look: !gate.green ? 'bad' : gate.excused ? 'warn' : 'good',
    href: runLink(run.runId, 'evidence', `gate-${index + 1}`),
    stage: gate.stage,
    from: Date.parse(gate.startedAt),
    to: Date.parse(gate.endedAt),
  });
  const bars = run.gates.map(bar);

  // A gate is listed once it has a verdict. Until then it has been running since the last thing that ended.
  const running = run.status === 'running' && (run.phase === 'gate' || run.phase === 'prepare');
  if (running) {
    const moments = [...run.assignments, ...run.gates].map(({ endedAt }) => endedAt ?? run.createdAt);
    const from = Math.max(...[run.createdAt, ...moments, ...run.signals.map(({ at }) => at)].map(Date.parse));
    const to = Math.max(from, end);
    bars.push({ key: 'running', label: 'Running', detail: 'Gate: running', look: 'working', href, from, to });
  }
  return { id: 'gate', name: 'Gate', who: 'build, tests', bars };
}

function place(scale: TimeScale, { from, to }: Span): { left: string; width: string } {
  return { left: `${scale.at(from) * 100}%`, width: `${(scale.at(to) - scale.at(from)) * 100}%` };
}

function useClock(ticking: boolean): number {
  const [, redraw] = useState({});
  useEffect(() => {
    const timer = ticking ? setInterval(() => redraw({}), 1000) : undefined;
    return () => clearInterval(timer);
  }, [ticking]);
  return Date.now();
}
