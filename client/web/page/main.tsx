import { type JSX, render } from 'preact';
import { useEffect } from 'preact/hooks';
import type { RunSummary } from '../../../domain/run/run-view';
import { useRemote } from './api';
import { serveEditor } from './embedding';
import { NewRun } from './new-run';
import { Pending } from './parts';
import { NEW_RUN, runLink, useRoute } from './route';
import { RunPage } from './run-page';
import { Sidebar } from './sidebar';

function Workspace(): JSX.Element {
  const route = useRoute();
  const list = useRemote<RunSummary[]>('runs', { every: 2000 });
  const runs = list.value ?? [];
  const waiting = runs.filter((run) => run.status === 'waiting' || run.status === 'parked');

  useEffect(() => {
    document.title = waiting.length ? `(${waiting.length}) Septet` : 'Septet';
  }, [waiting.length]);

  useEffect(() => {
    const first = waiting[0] ?? runs[0];
    if (list.value && !location.hash) location.replace(first ? runLink(first.runId) : NEW_RUN);
  }, [list.value]);

  return (
    <div class="workspace">
      <Sidebar runs={runs} route={route} />
      <main>
        {route.runId ? (
          <RunPage key={route.runId} route={route} runId={route.runId} onChange={list.refresh} />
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
