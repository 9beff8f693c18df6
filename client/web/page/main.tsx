import { type JSX, render } from 'preact';
import { useEffect } from 'preact/hooks';
import type { RunSummary } from '../../../domain/run/run-view';
import { isTheirs, type Caller } from '../../../domain/serving/member';
import { useRemote } from './api';
import { needsAnswer } from './attention';
import { serveEditor } from './embedding';
import { NewReview } from './new-review';
import { NewRun } from './new-run';
import { Pending } from './parts';
import { NEW_REVIEW, NEW_RUN, runLink, useRoute } from './route';
import { RunPage } from './run-page';
import { Sidebar } from './sidebar';

function Workspace(): JSX.Element {
  const route = useRoute();
  const list = useRemote<RunSummary[]>('runs', { every: 2000 });
  const runs = list.value ?? [];
  const me = useRemote<Caller>('me').value;
  const own = runs.filter((run) => me && isTheirs(run, me));

  useEffect(() => {
    const first = own.findLast(needsAnswer) ?? own[0];
    if (list.value && me && !location.hash) location.replace(first ? runLink(first.runId) : NEW_RUN);
  }, [list.value, me]);

  return (
    <div class="workspace">
      <Sidebar runs={runs} own={own} me={me} route={route} />
      <main>
        {route.runId ? (
          <RunPage key={route.runId} route={route} runId={route.runId} me={me} onChange={list.refresh} />
        ) : location.hash === NEW_REVIEW ? (
          <NewReview onStart={list.refresh} />
        ) : location.hash ? (
          <NewRun runs={runs} onStart={list.refresh} />
        ) : (
          <Pending remote={list} />
        )}
      </main>
    </div>
  );
}

serveEditor();
render(<Workspace />, document.body);
