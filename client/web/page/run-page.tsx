import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { RunView } from '../../../domain/run/run-view';
import type { Caller } from '../../../domain/serving/member';
import { AnswerBar } from './answer-bar';
import { type Remote, runPath, useRemote } from './api';
import { useChanges } from './diff/changes';
import { useComments } from './diff/comments';
import { useDraft } from './drafts';
import { capitalized } from './format';
import { focusContent, useKeys } from './keys';
import { OutageText } from './outage';
import { Notice, Pending } from './parts';
import { useReading } from './reading';
import { rightsTo, RunRights, useRights } from './rights';
import { placeIn, type Route, runLink, type Tab, TABS } from './route';
import { RunHeader } from './run-header';
import { scrollToTop, useScrolling } from './scrolling';
import { Changes } from './views/changes';
import { Evidence } from './views/evidence';
import { shownFindings } from './views/finding';
import { Logs } from './views/logs';
import { Overview } from './views/overview';
import { Plan } from './views/plan';
import { Report } from './views/report';
import { Review } from './views/review';

interface Props {
  route: Route;
  onChange: () => void;
}

export function RunPage({ runId, me, ...props }: Props & { runId: string; me?: Caller }): JSX.Element {
  const remote = useRemote<RunView>(runPath(runId), { every: 700 });
  if (!remote.value || !me) return <Pending remote={remote} />;
  return (
    <RunRights.Provider value={rightsTo(remote.value, me)}>
      <Run {...props} run={remote.value} remote={remote} />
    </RunRights.Provider>
  );
}

function Run({ run, remote, route, onChange }: Props & { run: RunView; remote: Remote<RunView> }): JSX.Element {
  const { runId } = run;
  const draft = useDraft(`answer ${runId}`);
  const reading = useReading(run, !draft.isEmpty);
  const { owns, steers, admin } = useRights();
  const question = steers ? reading.shown : run.question;
  const comments = useComments(runId);
  const diff = useChanges(run, route.tab === 'changes' || route.tab === 'overview');

  useScrolling(route.hash, route.tab !== 'changes' || Boolean(diff.files));
  useLayoutEffect(() => {
    if (question && route.tab === 'overview') scrollToTop();
  }, [question?.id]);
  useLayoutEffect(onChange, [run.status]);
  // A followed pull request has its plans, reviews and logs in its follow-ups.
  const tabs = run.following ? (['overview', 'changes', 'report'] as const) : TABS;
  useKeys(Object.fromEntries(tabs.map((tab, index) => [index + 1, () => open(tab)])));

  function open(tab: Tab): void {
    location.hash = runLink(runId, tab);
    focusContent();
  }

  const views: Record<Tab, JSX.Element> = {
    overview: <Overview run={run} question={question} files={diff.files} />,
    plan: <Plan run={run} chosen={route.item} />,
    changes: <Changes run={run} diff={diff} chosen={placeIn(route)} comments={comments} />,
    review: <Review run={run} chosen={route.item} />,
    evidence: <Evidence run={run} files={diff.files} chosen={route.item} />,
    logs: <Logs run={run} chosen={route.item} />,
    report: <Report run={run} />,
  };
  const criteria = run.stages.flatMap((stage) => stage.criteria);
  const counts: Partial<Record<Tab, string | number>> = {
    changes: diff.files?.length,
    review: shownFindings(run).length + run.notes.length,
    evidence:
      criteria.length &&
      `${criteria.filter(({ evidence, missing }) => evidence.length && !missing).length}/${criteria.length}`,
  };

  return (
    <>
      <RunHeader run={run} onChange={remote.refresh} />
      <nav class="tabs" aria-label="Views">
        {tabs.map((tab) => (
          <a href={runLink(runId, tab)} aria-current={tab === route.tab ? 'page' : undefined}>
            {capitalized(tab)}
            {Boolean(counts[tab]) && <span class="count">{counts[tab]}</span>}
          </a>
        ))}
      </nav>
      {run.outage && (
        <Notice tone="warn">
          <OutageText outage={run.outage} />
        </Notice>
      )}
      {remote.error && <Notice tone="bad">{remote.error}</Notice>}
      <div id="content" class="content" tabIndex={-1}>
        <div class="stack">{views[route.tab]}</div>
      </div>
      {(steers || !draft.isEmpty) && (
        <AnswerBar {...{ run, reading, draft, comments }} tab={route.tab} onChange={remote.refresh} />
      )}
      {!owns && !admin && (
        <p class="answer-bar muted">Only {run.owner && `${run.owner} or `}an admin can answer or steer this run.</p>
      )}
    </>
  );
}
