import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { hasEnded, isDone, type Phase, type RunView } from '../../../domain/run/run-view';
import { dollars, duration } from '../../wording';
import { post, runPath, useAction } from './api';
import { useChanges } from './diff/changes';
import { capitalized, compact, when } from './format';
import { Badge, Dialog, Notice, RUN_STATUS, statusLabel } from './parts';
import { useRights } from './rights';

const PHASES: Phase[] = ['prepare', 'meeting', 'plan', 'code', 'gate', 'review', 'validate', 'deliver'];

export function RunHeader({ run, onChange }: { run: RunView; onChange: () => void }): JSX.Element {
  const [confirming, setConfirming] = useState(false);
  const { busy, error, act } = useAction(run.status);
  const live = !hasEnded(run.status);
  const { owns, steers } = useRights();
  const { tone } = RUN_STATUS[run.status];

  function send(action: 'pause' | 'resume' | 'cancel'): void {
    act(() => post(runPath(run.runId, action)).then(onChange));
  }

  return (
    <header class="run-header">
      <div class="heading">
        <h1 title={run.title}>{run.title}</h1>
        <Badge tone={tone}>{statusLabel(run, owns)}</Badge>
        <div class="buttons">
          <a class="button quiet" href={`api/${runPath(run.runId, 'temporal')}${location.search}`} target="_blank">
            Temporal ↗
          </a>
          {steers && live && run.host.lost && (
            <button aria-disabled={busy} onClick={() => send('resume')}>
              Resume here
            </button>
          )}
          {steers && run.status === 'running' && (
            <button aria-disabled={busy} title="Hold the run at its next step" onClick={() => send('pause')}>
              Pause
            </button>
          )}
          {steers && live && (
            <button aria-disabled={busy} onClick={() => setConfirming(true)}>
              Cancel run
            </button>
          )}
        </div>
      </div>
      <p class="facts">
        <code>{run.runId}</code>
        <span title={run.repo}>{run.repo.split('/').pop()}</span>
        <span>
          started {when(run.createdAt)}
          {run.owner && ` by ${run.owner}`}
        </span>
        {run.cancelledBy && <span>cancelled by {run.cancelledBy}</span>}
      </p>
      {!run.following && <Vitals run={run} />}
      {run.queued && <Notice tone="warn">It waits its turn. {run.queued}</Notice>}
      {live && run.host.lost && <Notice tone="warn">No worker on {run.host.name} has been heard from lately.</Notice>}
      {error && <Notice tone="bad">{error}</Notice>}
      {confirming && (
        <Dialog title="Cancel this run?" onClose={() => setConfirming(false)}>
          <WhatCancelKeeps run={run} />
          <div class="buttons">
            <button>Keep running</button>
            <button class="danger" onClick={() => send('cancel')}>
              Cancel the run
            </button>
          </div>
        </Dialog>
      )}
    </header>
  );
}

function WhatCancelKeeps({ run }: { run: RunView }): JSX.Element {
  const { files } = useChanges(run, true);
  if (run.following) return <p>Septet stops following the pull request, which stays as it is.</p>;
  if (run.review) return <p>The seats stop, and the review is not finished.</p>;
  if (!files) return <p>The seats stop.</p>;
  if (files.length === 0) return <p>The seats stop. Nothing has been built so far, so there is nothing to keep.</p>;
  return <p>The seats stop, and the work so far is kept on a branch. A follow-up can go on from there.</p>;
}

function Vitals({ run }: { run: RunView }): JSX.Element {
  const { spend, time } = run;
  const { owns } = useRights();
  const reached = isDone(run.status) ? PHASES.length : PHASES.indexOf(run.phase);
  const done = isDone(run.status);
  const place = run.review
    ? []
    : [run.stage && `stage ${run.stage} of ${run.stages.length}`, run.round && `round ${run.round}`];
  return (
    <dl class="vitals">
      <div>
        <dt>Progress</dt>
        <dd>
          <b>{done ? 'Done' : capitalized(run.phase)}</b> {!done && place.filter(Boolean).join(', ')}
          <span class="meter apart">
            {PHASES.map((phase, index) => (
              <i title={capitalized(phase)} class={index <= reached ? RUN_STATUS[run.status].tone : undefined} />
            ))}
          </span>
        </dd>
      </div>
      <div>
        <dt>Spend</dt>
        <dd>
          <b>{dollars(spend.usd)}</b> of {dollars(spend.limitUsd)}
          {spend.unpricedTokens > 0 && `, ${compact(spend.unpricedTokens)} of ${compact(spend.limitTokens)} tokens`}
          <span class="meter">
            <i class={spend.usd > spend.limitUsd * 0.8 ? 'warn' : 'busy'} style={{ flex: spend.usd * 100 }} />
            <i style={{ flex: Math.max(spend.limitUsd - spend.usd, 0) * 100 }} />
          </span>
        </dd>
      </div>
      <div>
        <dt>Time</dt>
        <dd>
          <b>{duration(time.work)}</b> work, {duration(time.people)} on {owns ? 'you' : 'people'}
          {time.providers > 0 && `, ${duration(time.providers)} on providers`}
          <span class="meter">
            <i class="busy" style={{ flex: time.work }} />
            <i class="warn" style={{ flex: time.people }} />
            <i class="plain" style={{ flex: time.providers }} />
          </span>
        </dd>
      </div>
    </dl>
  );
}
