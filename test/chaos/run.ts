// One run, and the person who answers it: too early, too late and twice, besides in earnest.
import { join } from 'node:path';
import { messageOf } from '../../domain/errors';
import { hasEnded, type RunView } from '../../domain/run-view';
import type { SignalName, SignalPayload } from '../../domain/signals';
import { makeRepo, type TestRepo } from '../support/repo';
import type { Listener, Request } from './models';
import { type Fault, pick, type Scenario } from './schedule';
import { AMENDMENT, FILES, taskOf } from './script';
import { type ChaosStack, insist } from './stack';

type Signal = [SignalName, SignalPayload];

const APPROVAL = 'I approve the plan';
const EARLY: Signal[] = [
  ['approve', {}],
  ['approve', { text: APPROVAL }],
  ['approve', { question: 'q1' }],
  ['reply', { question: 'q1', text: APPROVAL }],
];
/** All are stale once the first question has been answered. */
const STALE: Signal[] = [...EARLY, ['reply', { question: 'q1', text: 'Start again.' }], ['resume', { question: 'q1' }]];

export class ChaosRun implements Listener {
  readonly log: Request[] = [];
  readonly failures: string[] = [];
  readonly repo: TestRepo;
  /** Every signal that Temporal took, and whether it should decide a question. */
  readonly sent: { key: string; decides: boolean }[] = [];
  approvedAt = Infinity;
  runId?: string;
  view?: RunView;
  private readonly decoys = new Map<Fault, Promise<void>>();

  constructor(
    private readonly stack: ChaosStack,
    readonly scenario: Scenario,
  ) {
    this.repo = makeRepo(FILES, join(stack.dir, 'repos', String(scenario.number)));
  }

  async play(): Promise<void> {
    try {
      this.runId = await this.stack.startRun(taskOf(this.scenario.number), this.repo.dir);
      await this.expectPlan('q1');
      if (this.scenario.amended) {
        await this.answer(['reply', { question: 'q1', text: AMENDMENT }]);
        await this.expectPlan('q2');
        await this.signalsAt('revised');
      }
      this.approvedAt = Date.now();
      await this.answer(['approve', { question: this.scenario.amended ? 'q2' : 'q1' }]);
      const { status, question } = await this.nextStop();
      if (status !== 'delivered') throw new Error(`It is ${status}. ${question?.title ?? ''} ${question?.body ?? ''}`);
    } catch (error) {
      this.fail(error);
      await this.handle.cancel().catch(() => undefined);
    }
  }

  fail(error: unknown): void {
    this.failures.push(messageOf(error).slice(0, 1000));
  }

  signalsAt(moment: string): Promise<unknown> {
    const due = this.scenario.faults.filter((fault) => fault.moment === moment && fault.kind.endsWith('-signal'));
    for (const fault of due) if (!this.decoys.has(fault)) this.decoys.set(fault, this.decoy(fault));
    return Promise.all(due.map((fault) => this.decoys.get(fault)));
  }

  private get handle() {
    return this.stack.temporal.workflow.getHandle(this.runId);
  }

  private async decoy(fault: Fault): Promise<void> {
    await insist('the run to have an id', () => this.runId);
    await this.send(pick(fault.kind === 'early-signal' ? EARLY : STALE, fault.dice[0]), { key: fault.kind });
    fault.injected = true;
  }

  private async answer(signal: Signal): Promise<void> {
    const key = `answer-${signal[1].question}`;
    const repeat = this.scenario.faults.find(({ kind, injected }) => kind === 'repeated-signal' && !injected);
    if (!repeat) return this.send(signal, { key, decides: true });
    // As a client repeats a call whose answer it lost, or as a person clicks twice.
    await this.post(signal, key);
    this.sent.push({ key, decides: true });
    await this.send(signal, repeat.dice[0] < 0.5 ? { key, decides: true } : { key: `${key}-again` });
    repeat.injected = true;
  }

  /** Returns once the run has recorded what it made of the signal. */
  private async send(signal: Signal, { key, decides = false }: { key: string; decides?: boolean }): Promise<void> {
    await this.post(signal, key);
    this.sent.push({ key, decides });
    await insist(`a receipt for the signal ${key}`, async () =>
      (await this.stack.store.record(this.runId)).signals.some((receipt) => receipt.key === key),
    );
  }

  private async post([name, payload]: Signal, key: string): Promise<void> {
    await insist('Temporal to take a signal', () =>
      this.stack.temporal.withDeadline(Date.now() + 10_000, async () => {
        await this.handle.signal(name, { ...payload, sender: 'chaos', key });
        return true;
      }),
    );
  }

  private async expectPlan(id: string): Promise<void> {
    const { status, question } = await this.nextStop();
    if (question?.id === id && question.kind === 'plan') return;
    throw new Error(`It should ask about the plan in ${id}, but is ${status}. ${question?.body ?? ''}`);
  }

  /** The run's next question, or its end. It may take any time, so long as its requests keep coming. */
  private async nextStop(): Promise<RunView> {
    for (;;) {
      const requests = new Set(this.log.map(({ moment }) => moment)).size;
      const next = await insist(`the run to go on after ${this.log.at(-1)?.moment ?? 'its start'}`, async () => {
        if (new Set(this.log.map(({ moment }) => moment)).size > requests) return 'moving';
        if ((await this.stack.store.runs.get(this.runId)).status === 'running') return undefined;
        const view = await this.stack.store.view(this.runId);
        return (view.question || hasEnded(view.status)) && view;
      });
      if (next && next !== 'moving') return (this.view = next);
    }
  }
}
