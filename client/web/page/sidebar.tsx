import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { RunSummary } from '../../../domain/run/run-view';
import { isTheirs, type Caller } from '../../../domain/serving/member';
import { clip, dollars } from '../../wording';
import { isSignedIn } from './api';
import { needsAnswer, NeedsYou, NotifySwitch } from './attention';
import { when } from './format';
import { useKeys } from './keys';
import { OutageText } from './outage';
import { Dialog, RUN_STATUS, statusLabel } from './parts';
import { NEW_RUN, type Route, runLink } from './route';

const SHORTCUTS = {
  w: 'The next run that needs you',
  n: 'Start a run',
  'j k': 'Next and previous run',
  '1 … 7': 'The tabs of a run',
  r: 'Write an answer or a note',
  '/': 'Filter the files, or search a log',
  '] [': 'Next and previous file',
  c: 'Comment on the chosen line',
  'Ctrl Enter': 'Send what you wrote',
  Esc: 'Leave a field',
  t: 'Light or dark',
  '?': 'This list',
};

interface Props {
  runs: RunSummary[];
  /** Those that are this person's to watch over. */
  own: RunSummary[];
  me?: Caller;
  route: Route;
}

export function Sidebar({ runs, own, me, route }: Props): JSX.Element {
  const [help, setHelp] = useState(false);
  const [unfolded, setUnfolded] = useState(false);
  useLayoutEffect(() => setUnfolded(false), [route.hash]);

  function move(by: number): void {
    const next = runs[runs.findIndex((run) => run.runId === route.runId) + by];
    if (next) location.hash = runLink(next.runId);
  }
  useKeys({
    n: () => (location.hash = NEW_RUN),
    j: () => move(1),
    k: () => move(-1),
    t: switchTheme,
    '?': () => setHelp(true),
  });

  return (
    <aside class={unfolded ? 'sidebar unfolded' : 'sidebar'}>
      <header>
        <span class="brand">
          <img src={document.querySelector<HTMLLinkElement>('link[rel=icon]')?.href} alt="" />
          <span>Septet</span>
        </span>
        <NeedsYou waiting={own.filter(needsAnswer)} runId={route.runId} />
        <button class="fold" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
          Runs
        </button>
        <a class="button" href={NEW_RUN}>
          New run
        </a>
      </header>
      <nav aria-label="Runs">
        {runs.map((run) => (
          <a key={run.runId} href={runLink(run.runId)} aria-current={run.runId === route.runId ? 'page' : undefined}>
            <span class={`dot ${RUN_STATUS[run.status].tone}`} />
            <span class="title">{run.title}</span>
            <span class="facts">
              <span class={RUN_STATUS[run.status].tone}>{statusLabel(run, own.includes(run))}</span>
              {run.pullRequest && <span>#{run.pullRequest.number}</span>}
              {me && !isTheirs(run, me) && <span>{run.owner && clip(run.owner, 12)}</span>}
              <span class="clip">{run.repo.split('/').pop()}</span>
              <span title={when(run.createdAt)}>{dollars(run.usd)}</span>
            </span>
            {run.outage && (
              <span class="outage warn">
                <OutageText outage={run.outage} />
              </span>
            )}
          </a>
        ))}
        {!runs.length && <p class="empty">Your runs will be listed here.</p>}
      </nav>
      <footer>
        <NotifySwitch runs={own} />
        <button class="quiet" onClick={switchTheme}>
          Theme <kbd>t</kbd>
        </button>
        <button class="quiet" onClick={() => setHelp(true)}>
          Keys <kbd>?</kbd>
        </button>
        {isSignedIn && (
          <form method="post" action="sign-out">
            <button class="quiet" title={me && `You are ${me.name}`}>
              Sign out
            </button>
          </form>
        )}
      </footer>
      {help && (
        <Dialog title="Keys" onClose={() => setHelp(false)}>
          <dl class="shortcuts">
            {Object.entries(SHORTCUTS).map(([keys, effect]) => (
              <>
                <dt>{keys.split(' ').map((key) => (key === '…' ? key : <kbd>{key}</kbd>))}</dt>
                <dd>{effect}</dd>
              </>
            ))}
          </dl>
          <p class="muted">No single key approves: Tab to the button and press Enter.</p>
          <div class="buttons">
            <button>Close</button>
          </div>
        </Dialog>
      )}
    </aside>
  );
}

/** The choice lives in the address, where it survives a reload and where an editor can set it. */
function switchTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = dark ? 'light' : 'dark';
  const url = new URL(location.href);
  url.searchParams.set('theme', dataset.theme);
  history.replaceState(history.state, '', url);
}
