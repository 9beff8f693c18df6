import type { JSX } from 'preact';
import { seatName } from '../../../../domain/models/seats';
import type { DecisionView, RunView } from '../../../../domain/run/run-view';
import { count } from '../../../wording';
import { when } from '../format';
import { Markdown } from '../markdown';
import { Badge, Card, Empty } from '../parts';
import { targetIf } from '../scrolling';
import { endOfDispute } from './decision';

export function Plan({
  run: { plan, meeting, kind, endedAt },
  chosen,
}: {
  run: RunView;
  chosen?: string;
}): JSX.Element {
  const approval = plan?.approval;
  const approved =
    approval && `approved ${approval.inAdvance ? 'in advance ' : ''}by ${approval.by}, ${when(approval.at)}`;
  const none = kind === 'full' && !endedAt ? 'The Architect has not written a plan yet.' : 'This run has no plan.';
  return (
    <>
      <Card title="Plan" aside={plan && `revision ${plan.revision}, ${approved ?? 'not approved'}`}>
        {plan ? <Markdown text={plan.markdown} /> : <Empty>{none}</Empty>}
      </Card>
      {meeting.length > 0 && (
        <Card title="Meeting" aside="each seat first answered without seeing the others">
          <ol class="rows">
            {meeting.map((decision) => (
              <Votes key={decision.id} decision={decision} named={decision.id === chosen} />
            ))}
          </ol>
        </Card>
      )}
    </>
  );
}

function Votes({ decision, named }: { decision: DecisionView; named: boolean }): JSX.Element {
  const debate = decision.debateRounds ? ` after ${count(decision.debateRounds, 'round')}` : '';
  return (
    <li {...targetIf(named)}>
      <details open={named || !decision.agreed || decision.votes.some((vote) => vote.concern)}>
        <summary class="line">
          <b class="grow">{decision.question}</b>
          <Badge
            tone={decision.agreed ? 'good' : 'warn'}
          >{`${decision.agreed ? 'agreed' : 'disputed'}${debate}`}</Badge>
        </summary>
        {decision.chosen && <p>{endOfDispute(decision)}</p>}
        <div class="options">
          {decision.options.map((option) => {
            const votes = decision.votes.filter((vote) => vote.option === option.id);
            return (
              <div class="option">
                <div class="line">
                  <b class="grow">{option.text}</b>
                  {option.addedBy && <span class="muted">added by {seatName(option.addedBy)}</span>}
                  <Badge>{count(votes.length, 'vote')}</Badge>
                </div>
                <dl class="thread">
                  {votes.map((vote) => (
                    <>
                      <dt class="seat" data-seat={vote.seat}>
                        {seatName(vote.seat)}
                      </dt>
                      <dd>
                        {vote.reason}
                        {vote.concern && <p class="warn">Concern: {vote.concern}</p>}
                      </dd>
                    </>
                  ))}
                </dl>
              </div>
            );
          })}
        </div>
      </details>
    </li>
  );
}
