// One run, and the person who answers it: too early, too late and twice, besides in earnest.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../domain/errors';
import type { SignalName, SignalPayload } from '../domain/questions/signals';
import { hasEnded, type RunView } from '../domain/run/run-view';
import { type Backup, backUp, pointOf, resetWorkflow } from '../test/support/faults';
import { makeRepo, type TestRepo } from '../test/support/repo';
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

/** What a run may park for. The person resumes it. */
const EXCUSED = /terminated in Temporal|was reset|does not know the run|database is older|disk.* is full|No space left/;
const MAX_PARKINGS = 12;
const RESEND_MS = 10_000;

export class ChaosRun implements Listener {
  readonly log: Request[] = [];
  readonly failures: string[] = [];
  readonly repo: TestRepo;
  /** Every signal that Temporal took, and whether it should decide a question. */
  readonly sent: { key: string; decides: boolean }[] = [];
  readonly parkings: string[] = [];
  /** The text of each plan that the person approved. */
  readonly approved = new Set<string>();
  approvedAt = Infinity;
  /** Whether a fault left Temporal and Postgres in disagreement while the run was unfinished. */
  mustPark = false;
  restored = false;
  /** What was stored between these times, the restore took away. */
  lost = { from: Infinity, to: Infinity };
  runId?: string;
  view?: RunView;
  private readonly backups: (Backup & { at: number })[] = [];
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
      while (!hasEnded((await this.nextStop()).status)) await this.react(this.view);
      if (this.view.status !== 'delivered') throw new Error(`It is ${this.view.status}.`);
    } catch (error) {
      this.fail(error);
      await this.handle.cancel().catch(() => undefined);
    }
  }

  fail(error: unknown): void {
    this.failures.push(messageOf(error).slice(0, 1000));
  }

  /** The servers' data goes with the disk, so what they hold of this run is written out. */
  async keepEvidence(dir: string): Promise<void> {
    const { store } = this.stack;
    const evidence = {
      ...{ scenario: this.scenario, parkings: this.parkings, lost: this.lost, thaws: this.stack.thaws },
      requests: this.log.map(({ moment, from, at, mark, news }) => ({ moment, from, at, mark, news })),
      journal: await store.journal.read(this.runId),
      transcripts: await store.transcripts.read(this.runId),
      view: await store.view(this.runId),
      history: await this.handle.fetchHistory().catch(messageOf),
    };
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, `run-${this.scenario.number}.json`), JSON.stringify(evidence, null, 1));
  }

  signalsAt(moment: string): Promise<unknown> {
    const due = this.scenario.faults.filter((fault) => fault.moment === moment && fault.kind.endsWith('-signal'));
    for (const fault of due) if (!this.decoys.has(fault)) this.decoys.set(fault, this.decoy(fault));
    return Promise.all(due.map((fault) => this.decoys.get(fault)));
  }

  async backUp(): Promise<void> {
    if (!this.scenario.faults.some(({ kind, injected }) => kind === 'restore-database' && !injected)) return;
    await insist('the run to have an id', () => this.runId);
    const at = Date.now();
    this.backups.push({ at, ...(await insist('a backup', () => backUp(this.stack.servers.databaseUrl, this.runId))) });
  }

  async disagree({ kind, dice: [die] }: Fault): Promise<void> {
    const { stack, handle } = this;
    const runId = await insist('the run to have an id', () => this.runId);
    const events = async (): Promise<number> => (await stack.store.journal.read(runId)).length;
    if (kind === 'restore-database') {
      const [backup, before] = [pick(this.backups, die), await events()];
      await backup.restore();
      this.restored = true;
      this.lost = { from: backup.at, to: Date.now() };
      this.mustPark = (await events()) < before;
      return;
    }
    // Another run's fault may have taken this workflow away a moment ago.
    await insist('a workflow to strike', async () => {
      if (hasEnded((await stack.store.runs.get(runId)).status) && kind !== 'lose-temporal') return true;
      if (kind === 'lose-temporal') await stack.loseTemporal();
      else if (kind === 'terminate-workflow') await handle.terminate();
      else await resetWorkflow(stack.temporal, runId, await pointOf(handle, die), { signals: die < 0.7 });
      return true;
    });
    this.mustPark = !hasEnded((await insist('the run', () => stack.store.runs.get(runId))).status);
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
    const key = `answer-${this.sent.length}`;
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
    let sentAt = Date.now();
    await insist(`a receipt for the signal ${key}`, async () => {
      if ((await this.stack.store.record(this.runId)).questions.signals.some((receipt) => receipt.key === key))
        return true;
      // A signal that only Temporal had is lost with Temporal's data. Its key makes it safe to send again.
      if (Date.now() - sentAt > RESEND_MS) sentAt = await this.post(signal, key).then(Date.now);
    });
  }

  private async post([name, payload]: Signal, key: string): Promise<void> {
    await insist('Temporal to take a signal', () =>
      this.stack.temporal.withDeadline(Date.now() + 10_000, async () => {
        await this.handle.signal(name, { ...payload, sender: 'chaos', key });
        return true;
      }),
    );
  }

  private async react({ question: { id: question, kind, title, body }, plan }: RunView): Promise<void> {
    if (kind === 'parked' && EXCUSED.test(body) && this.parkings.push(body) <= MAX_PARKINGS) {
      await insist('room on the disk', () => !this.stack.disk?.full);
      return this.send(['resume', { question }], { key: `resume-${this.sent.length}`, decides: true });
    }
    if (kind !== 'plan') throw new Error(`It asks: ${title} ${body}`);
    if (this.scenario.amended && plan.revision === 1) return this.answer(['reply', { question, text: AMENDMENT }]);
    await this.signalsAt('revised');
    this.approvedAt = Math.min(this.approvedAt, Date.now());
    this.approved.add(plan.markdown);
    await this.answer(['approve', { question }]);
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
