import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { PullRequestView } from '../../../../domain/pull-request/view';
import { followingWarnings, roundState, usedText } from '../../../../domain/pull-request/wording';
import type { FollowingView, RunView } from '../../../../domain/run/run-view';
import type { PullRequestOptions, PullRequestResult } from '../../../types';
import { dollars, shortCommit } from '../../../wording';
import { post, runPath, useAction } from '../api';
import { useForm } from '../form';
import { when } from '../format';
import { Badge, Card, Empty, Notice, RUN_STATUS } from '../parts';
import { useRights } from '../rights';
import { runLink } from '../route';

export function PullRequest({ run }: { run: RunView }): JSX.Element | null {
  const { pullRequest: pull, following } = run;
  const publishes = useRights().steers && run.status === 'delivered';
  if (!pull && !publishes) return null;
  const state = pull && <Badge tone={pull.state === 'merged' ? 'good' : 'plain'}>{pull.state}</Badge>;
  return (
    <Card title="Pull request" aside={state}>
      <div class="stack padded">
        {pull && <Place pull={pull} runId={run.runId} />}
        {following && <Rounds following={following} />}
        {publishes && pull?.state !== 'merged' && <Publish run={run} />}
      </div>
    </Card>
  );
}

function Place({ pull, runId }: { pull: PullRequestView; runId: string }): JSX.Element {
  const { followedBy = runId } = pull;
  return (
    <p class="facts">
      <a href={pull.url} target="_blank" rel="noreferrer">
        #{pull.number} ↗
      </a>
      <span>
        <code>{pull.branch}</code> at <a href={runLink(pull.runId)}>{shortCommit(pull.commit)}</a>, into{' '}
        <code>{pull.base}</code>
      </span>
      {followedBy !== runId && <a href={runLink(followedBy)}>Followed by run {followedBy}</a>}
    </p>
  );
}

function Rounds({ following }: { following: FollowingView }): JSX.Element {
  const { rounds, lookedAt } = following;
  return (
    <>
      {followingWarnings(following).map((warning) => (
        <Notice tone="warn">{warning}</Notice>
      ))}
      {rounds.length === 0 && <Empty>No comment, failed check or conflict has come.</Empty>}
      <ol class="rows">
        {rounds.map((round) => (
          <li class="line">
            <a class="grow" href={runLink(round.runId)}>
              {round.title}
            </a>
            <span class="muted">{dollars(round.usd)}</span>
            <Badge tone={RUN_STATUS[round.status].tone}>{roundState(round)}</Badge>
          </li>
        ))}
      </ol>
      <p class="facts">
        <span>{usedText(following)}</span>
        {lookedAt && <span>last look {when(lookedAt)}</span>}
      </p>
    </>
  );
}

function Publish({ run: { runId, pullRequest: pull } }: { run: RunView }): JSX.Element {
  const { values, given, field, check } = useForm(`pull ${runId}`, {
    base: '',
    branch: '',
    draft: false,
    follow: false,
  });
  const [done, setDone] = useState<PullRequestResult>();
  const { busy, error, act } = useAction(JSON.stringify(values));

  function send(event: Event): void {
    event.preventDefault();
    const options: PullRequestOptions = { ...values, base: given('base'), branch: given('branch') };
    act(async () => {
      const result = await post<PullRequestResult>(runPath(runId, 'pr'), options);
      setDone(result);
      if (values.follow && result.followedBy) location.hash = runLink(result.followedBy);
    });
  }

  const opens = pull?.state !== 'open';
  return (
    <form class="stack" onSubmit={send}>
      {opens && (
        <div class="columns narrow">
          {field('branch', 'Branch to push', { placeholder: 'Named after the title' })}
          {field('base', 'Base branch', { placeholder: 'Where the work started' })}
        </div>
      )}
      {opens && check('draft', 'As a draft')}
      {!pull?.followedBy &&
        check('follow', 'Follow it: answer comments, mend checks and resolve conflicts, with no plan to approve')}
      {error && <Notice tone="bad">{error}</Notice>}
      {done && !error && (
        <Notice tone={done.earlierCommits > 0 ? 'warn' : 'good'}>
          {done.opened ? 'Opened.' : 'Up to date.'}
          {done.earlierCommits > 0 && ` It also holds commits that the run started from, and that ${done.base} lacks.`}
        </Notice>
      )}
      <div class="buttons">
        <button class={opens ? 'primary' : undefined} aria-disabled={busy}>
          {busy ? 'Pushing…' : opens ? 'Open pull request' : 'Update pull request'}
        </button>
      </div>
    </form>
  );
}
