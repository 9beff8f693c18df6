import { defineQuery, setCurrentDetails, setHandler, upsertSearchAttributes } from '@temporalio/workflow';
import { ATTRIBUTES, STATUS_QUERY, type Attributes, type WorkflowStatus } from '../domain/run/listing';
import { statusWhileAsking, type RunStatus } from '../domain/run/run-view';
import { inline } from '../domain/text/markdown';

/** What a Keyword holds where Temporal runs on SQL. */
const MAX_ATTRIBUTE_LENGTH = 255;

interface Facts extends Omit<WorkflowStatus, 'state' | 'doing'> {
  /** The namespace has the search attributes. */
  listed?: boolean;
  /** The open question's text, with the signals that answer it. */
  details?: string;
  ended?: RunStatus;
}

/** What Temporal's UI shows of the run. The run decides nothing by it. */
export class Display {
  private facts: Facts = {};
  private sent: Partial<Attributes> = {};

  constructor(doing: () => string[]) {
    const status = (): WorkflowStatus => {
      const { repo, owner, queued, question, lastSignal } = this.facts;
      return { state: this.state, repo, owner, doing: doing(), queued, question, lastSignal };
    };
    setHandler(defineQuery<WorkflowStatus>(STATUS_QUERY), status, { description: 'Where the run stands.' });
  }

  show(changes: Facts): void {
    // One check that fails must not leave the run listed in a state that it has left.
    const listed = this.facts.listed || changes.listed;
    const { lastSignal, queued, details } = (this.facts = { ...this.facts, ...changes, listed });
    const receipt = lastSignal && lastSignal.outcome !== 'answered' && lastSignal;
    const paragraphs = [
      receipt && `**The last signal, ${receipt.signal}, was ${receipt.outcome}.** ${inline(receipt.detail)}`,
      queued && `**The run waits its turn.** ${inline(queued)}`,
      details,
    ];
    setCurrentDetails(paragraphs.filter(Boolean).join('\n\n'));
    if (listed) this.list();
  }

  private get state(): RunStatus {
    const { ended, question, queued } = this.facts;
    return ended ?? (question ? statusWhileAsking(question) : queued ? 'queued' : 'running');
  }

  private list(): void {
    const { question, repo, owner } = this.facts;
    const now: Attributes = {
      SeptetState: this.state,
      SeptetQuestion: question?.kind,
      SeptetRepo: repo,
      SeptetOwner: owner,
    };
    const changed = ATTRIBUTES.filter((name) => !(name in this.sent) || this.sent[name] !== now[name]);
    this.sent = now;
    if (changed.length === 0) return;
    upsertSearchAttributes(
      changed.map((name) => ({
        key: { name, type: 'KEYWORD' as const },
        value: now[name] ? [...now[name]].slice(0, MAX_ATTRIBUTE_LENGTH).join('') : null,
      })),
    );
  }
}
