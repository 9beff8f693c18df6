import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { confirmedFindings } from '../../../domain/review/outcome';
import type { RunView } from '../../../domain/run/run-view';
import { AnswerBar } from './answer-bar';
import { type Remote, runPath, useRemote } from './api';
import { useDraft } from './drafts';
import { capitalized } from './format';
import { focusContent, scrollToTop, useKeys } from './keys';
import { OutageText } from './outage';
import { Notice, Pending } from './parts';
import { useReading } from './reading';
import { type Route, runLink, type Tab, TABS } from './route';
import { RunHeader } from './run-header';
import { Changes } from './views/changes';
import { Evidence } from './views/evidence';
import { Logs } from './views/logs';
import { Overview } from './views/overview';
import { Plan } from './views/plan';
import { Report } from './views/report';
import { Review } from './views/review';

interface Props {
  route: Route;
  onChange: () => void;
}

export function RunPage({ runId, ...props }: Props & { runId: string }): JSX.Element {
  const remote = useRemote<RunView>(runPath(runId), { every: 700 });
  return remote.value ? <Run {...props} run={remote.value} remote={remote} /> : <Pending remote={remote} />;
}

function Run({ run, remote, route, onChange }: Props & { run: RunView; remote: Remote<RunView> }): JSX.Element {
  const { runId } = run;
  const draft = useDraft(`answer ${runId}`);
  const reading = useReading(run, !draft.isEmpty);

  useLayoutEffect(scrollToTop, [route.tab, route.item]);
  useLayoutEffect(() => {
    if (reading.shown && route.tab === 'overview') scrollToTop();
  }, [reading.shown?.id]);
  useLayoutEffect(onChange, [run.status]);
  useKeys(Object.fromEntries(TABS.map((tab, index) => [index + 1, () => open(tab)])));

  function open(tab: Tab): void {
    location.hash = runLink(runId, tab);
    focusContent();
  }

  const views: Record<Tab, JSX.Element> = {
    overview: <Overview run={run} question={reading.shown} />,
    plan: <Plan run={run} />,
    changes: <Changes run={run} />,
    review: <Review run={run} />,
    evidence: <Evidence run={run} />,
    logs: <Logs run={run} chosen={route.item} />,
    report: <Report run={run} />,
  };
  const criteria = run.stages.flatMap((stage) => stage.criteria);
  const counts: Partial<Record<Tab, string | number>> = {
    review: (run.review ? confirmedFindings(run.findings) : run.findings).length + run.notes.length,
    evidence: criteria.length && `${criteria.filter(({ evidence }) => evidence.length).length}/${criteria.length}`,
  };

  return (
    <>
      <RunHeader run={run} onChange={remote.refresh} />
      <nav class="tabs" aria-label="Views">
        {TABS.map((tab) => (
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
      <AnswerBar run={run} tab={route.tab} reading={reading} draft={draft} onChange={remote.refresh} />
    </>
  );
}
