import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { STRENGTHS, strengthText, wrongVersionLead } from '../../../../domain/review/strength';
import type { Evidence as Proof } from '../../../../domain/review/types';
import type { RunView, StageView } from '../../../../domain/run/run-view';
import { capped } from '../../../../domain/text/text';
import { count, duration, printable, shortCommit, testCounts } from '../../../wording';
import { type ChangedFile, placeOfTest } from '../diff/files';
import { Badge, Card, Command, Empty } from '../parts';
import { placeLink, runLink } from '../route';
import { targetIf } from '../scrolling';
import { byReason } from './decision';

interface Props {
  run: RunView;
  files?: ChangedFile[];
  /** A criterion's id, `gate-N` or `excused`. */
  chosen?: string;
}

const MAX_LISTED = 200;

export function Evidence(props: Props): JSX.Element {
  const { run, chosen } = props;
  return (
    <>
      {!run.stages.length && run.kind === 'full' && !run.endedAt && (
        <Card title="Criteria">
          <Empty>The criteria come with the plan.</Empty>
        </Card>
      )}
      {run.stages
        .filter(({ criteria }) => criteria.length > 0)
        .map((stage) => (
          <Criteria key={stage.number} {...props} stage={stage} />
        ))}
      <Gates {...props} />
      {run.excuses.length > 0 && (
        <Card title="Excused tests" named={chosen === 'excused'}>
          <ul class="rows">
            {byReason(run.excuses).map(({ reason, by, tests }) => (
              <li>
                <div class="line">
                  <p class="grow verbatim">{reason}</p>
                  <span class="muted">excused by {by}</span>
                </div>
                <pre>{capped(tests, MAX_LISTED).join('\n')}</pre>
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

function Criteria({ stage, ...props }: Props & { stage: StageView }): JSX.Element {
  const labs = stage.judged.length > 0 && `written by ${stage.wrote.join(', ')}; judged by ${stage.judged.join(', ')}`;
  return (
    <Card title={`Stage ${stage.number}: ${stage.title}`} aside={labs}>
      <ol class="rows">
        {stage.criteria.map(({ id, text, evidence, missing, strength, unchanged, wrong }) => (
          <li key={id} {...targetIf(id === props.chosen)}>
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
                <Badge>{props.run.endedAt ? 'not checked' : 'not checked yet'}</Badge>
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
                    {describe(proof, props)}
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

function describe(proof: Proof, props: Props): JSX.Element {
  switch (proof.kind) {
    case 'test':
      return <Test {...props} id={proof.test} />;
    case 'command':
      return <Command {...proof} />;
    case 'lines':
      return (
        <a href={placeLink(props.run.runId, { path: proof.path, line: proof.from })}>
          <code>{`${proof.path}:${proof.from}–${proof.to}`}</code>
        </a>
      );
  }
}

/** A test that the change does not touch has no line to lead to. */
function Test({ run, files, id }: Props & { id: string }): JSX.Element {
  const place = useMemo(() => placeOfTest(files ?? [], id), [files, id]);
  const name = <code>{id}</code>;
  return place ? <a href={placeLink(run.runId, place)}>{name}</a> : name;
}

function Gates(props: Props): JSX.Element {
  const { run, chosen } = props;
  const { setup, build, test } = run.gateCommands ?? {};
  return (
    <Card title="Gate" aside={<code>{[setup, build, test].filter(Boolean).join(' → ')}</code>}>
      {!run.gates.length && <Empty>The gate has not run yet.</Empty>}
      <ol class="rows">
        {run.gates.map(
          ({ green, stage, commit, tests, reasons, flaky, excused, explanation, startedAt, endedAt }, index) => (
            <li {...targetIf(chosen === `gate-${index + 1}`)}>
              <div class="line">
                <code class="muted">{shortCommit(commit)}</code>
                <span class="grow">{!stage ? 'Before the change' : run.review ? 'The change' : `Stage ${stage}`}</span>
                <span class="muted">
                  {testCounts(tests)} in {duration(Date.parse(endedAt) - Date.parse(startedAt))}
                </span>
                <a href={runLink(run.runId, 'logs', `jobs/${commit}`)}>Output</a>
                {excused && <Badge tone="warn">{excused} excused</Badge>}
                <Badge tone={green ? 'good' : 'bad'}>{green ? 'green' : 'red'}</Badge>
              </div>
              {reasons.length > 0 && (
                <pre class="bounded" tabIndex={0}>
                  {printable(explanation ?? reasons.join('\n'))}
                </pre>
              )}
              {flaky.length > 0 && (
                <p class="facts">
                  <span class="warn">{count(flaky.length, 'flaky test')}, which failed and then passed:</span>
                  {flaky.slice(0, MAX_LISTED).map((id) => (
                    <Test {...props} id={id} />
                  ))}
                </p>
              )}
            </li>
          ),
        )}
      </ol>
    </Card>
  );
}
