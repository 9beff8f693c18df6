import type { JSX } from 'preact';
import { STRENGTHS, strengthText, wrongVersionLead } from '../../../../domain/review/strength';
import type { Evidence as Proof } from '../../../../domain/review/types';
import type { RunView, StageView } from '../../../../domain/run/run-view';
import { count, duration, printable, shortCommit, testCounts } from '../../../wording';
import { Badge, Card, Command, Empty } from '../parts';

export function Evidence({ run }: { run: RunView }): JSX.Element {
  return (
    <>
      {!run.stages.length && (
        <Card title="Criteria">
          <Empty>The criteria come with the plan.</Empty>
        </Card>
      )}
      {run.stages.map((stage) => (
        <Criteria key={stage.number} stage={stage} />
      ))}
      <Gates run={run} />
      {run.excuses.length > 0 && (
        <Card title="Excused tests">
          <ul class="rows">
            {run.excuses.map((excuse) => (
              <li>
                <div class="line">
                  <code class="grow">{excuse.pattern}</code>
                  <span class="muted">by {excuse.by}</span>
                </div>
                <p>{excuse.reason}</p>
                <p class="muted verbatim">{excuse.tests.join('\n')}</p>
              </li>
            ))}
          </ul>
        </Card>
      )}
      {run.newPackages.length > 0 && (
        <Card title="New packages">
          <ul class="rows">
            {run.newPackages.map((name) => (
              <li>
                <code>{name}</code>
              </li>
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}

function Criteria({ stage }: { stage: StageView }): JSX.Element {
  const labs = stage.judged.length > 0 && `written by ${stage.wrote.join(', ')}; judged by ${stage.judged.join(', ')}`;
  return (
    <Card title={`Stage ${stage.number}: ${stage.title}`} aside={labs}>
      <ol class="rows">
        {stage.criteria.map(({ id, text, evidence, missing, strength, unchanged, wrong }) => (
          <li key={id}>
            <div class="line">
              <code class="muted">{id}</code>
              <span class="grow">{text}</span>
              {strength && (
                <Badge tone={!strength.startsWith('only') ? 'good' : unchanged ? 'plain' : 'warn'}>
                  {strengthText({ strength, unchanged })}
                </Badge>
              )}
              {missing ? (
                <Badge tone="bad">missing</Badge>
              ) : evidence.length ? (
                <Badge tone="good">met</Badge>
              ) : (
                <Badge>not checked yet</Badge>
              )}
            </div>
            {missing && <p class="bad">{missing}</p>}
            <dl class="thread">
              {evidence.map((proof) => (
                <>
                  <dt class="muted" title={`Checked on ${shortCommit(proof.commit)}`}>
                    {proof.kind}
                  </dt>
                  <dd>
                    {describe(proof)}
                    {proof.kind === 'test' && proof.cases && <span class="muted"> ({proof.cases} cases)</span>}
                    {proof.strength && <span class="muted"> {STRENGTHS[proof.strength]}</span>}
                  </dd>
                </>
              ))}
            </dl>
            {wrong && !missing && (
              <p class="muted">
                {wrongVersionLead(wrong)}: {wrong.what}
              </p>
            )}
          </li>
        ))}
      </ol>
    </Card>
  );
}

function describe(proof: Proof): JSX.Element {
  switch (proof.kind) {
    case 'test':
      return <code>{proof.test}</code>;
    case 'command':
      return <Command {...proof} />;
    case 'lines':
      return <code>{`${proof.path}:${proof.from}–${proof.to}`}</code>;
  }
}

function Gates({ run }: { run: RunView }): JSX.Element {
  const { setup, build, test } = run.gateCommands ?? {};
  return (
    <Card title="Gate" aside={<code>{[setup, build, test].filter(Boolean).join(' → ')}</code>}>
      {!run.gates.length && <Empty>The gate has not run yet.</Empty>}
      <ol class="rows">
        {run.gates.map(({ green, stage, commit, tests, reasons, flaky, startedAt, endedAt }) => (
          <li>
            <div class="line">
              <code class="muted">{shortCommit(commit)}</code>
              <span class="grow">{stage ? `Stage ${stage}` : 'Baseline'}</span>
              <span class="muted">
                {testCounts(tests)} in {duration(Date.parse(endedAt) - Date.parse(startedAt))}
              </span>
              <Badge tone={green ? 'good' : 'bad'}>{green ? 'green' : 'red'}</Badge>
            </div>
            {reasons.length > 0 && <pre>{printable(reasons.join('\n'))}</pre>}
            {flaky.length > 0 && <p class="warn">{`${count(flaky.length, 'flaky test')}: ${flaky.join(', ')}`}</p>}
          </li>
        ))}
      </ol>
    </Card>
  );
}
