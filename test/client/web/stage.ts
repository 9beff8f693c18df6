// The real page, web API and Postgres, with no Temporal and no worker: a test writes each run's journal itself.
// Signals are decided by the rules that a worker applies.
import type { Browser, Locator, Page } from 'playwright-core';
import { questionText } from '../../../activities/run/question-text';
import { backendFor } from '../../../client/backend';
import type { Backend } from '../../../client/operations';
import { serveWorkspace, type Workspace } from '../../../client/web/server';
import type { Receipt, Topic } from '../../../domain/questions/questions';
import { eventsOfSignal, readArrived } from '../../../domain/questions/receipts';
import { isSignal, type SignalName, type SignalPayload } from '../../../domain/questions/signals';
import type { RunEvent } from '../../../domain/run/journal';
import type { Caller } from '../../../domain/serving/member';
import { Store } from '../../../infra/store/store';
import { launchBrowser, type OpenPage, openPage } from '../../support/browser';
import { emptyDatabase } from '../../support/shared-servers';
import { createHome } from '../../support/stack';

export const button = (page: Page, name: string): Locator => page.getByRole('button', { name, exact: true });
export const region = (page: Page, name: string): Locator => page.getByRole('region', { name, exact: true });
export const answerField = (page: Page): Locator => page.getByLabel('Your answer or note');
export const tab = (page: Page, name: string): Locator =>
  page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name });

export interface StagedRun {
  runId: string;
  add(...events: RunEvent[]): Promise<unknown>;
  ask(topic: Topic): Promise<string>;
  /** As from a terminal. */
  signal(name: SignalName, payload: SignalPayload): Promise<Receipt>;
  signals(): Promise<readonly Receipt[]>;
  /** `place` follows the run's id in the address. */
  open(place?: string): Promise<Page>;
}

export class Stage {
  readonly home = createHome();
  /** What the page has asked to be continued. */
  readonly continued: object[] = [];
  /** Who looks at the page, as on a shared server. It lasts for one test. Every run is ana's. */
  caller?: Caller;
  store!: Store;
  backend!: Backend;
  private workspace!: Workspace;
  private browser!: Browser;
  private opened: OpenPage[] = [];
  private keys = 0;

  constructor() {
    beforeAll(() => this.start());
    afterEach(async () => {
      this.caller = undefined;
      const opened = this.opened.splice(0);
      await Promise.all(opened.map(({ page }) => page.close()));
      expect(opened.flatMap(({ trouble }) => trouble)).toEqual([]);
    });
    afterAll(() => Promise.all([this.browser?.close(), this.workspace?.close()]));
    afterAll(() => Promise.all([this.backend?.close(), this.store?.close()]));
  }

  /** It is on another host, so that this home starts no worker for it. */
  async run(task: string, events: RunEvent[]): Promise<StagedRun> {
    const { store } = this;
    const runId = `run${++this.keys}`;
    const host = 'staged';
    const limits = { usd: 20, tokens: 1000 };
    const repo = '/srv/shop';
    const { kind = 'full' } = events.find((event) => event.type === 'begun') ?? {};
    await store.runs.create({
      runId,
      task,
      title: task,
      repo,
      from: undefined,
      configFile: undefined,
      host,
      owner: 'ana',
      limits,
      options: kind === 'full' ? {} : { kind },
    });
    let questions = 0;
    const run: StagedRun = {
      runId,
      add: (...more) => this.add(runId, more),
      async ask(topic) {
        const id = `q${++questions}`;
        const question = { ...questionText(topic, await store.record(runId)), id, kind: topic.kind };
        await run.add({ type: 'asked', topic, question });
        return id;
      },
      signal: (name, payload) => this.signal(runId, name, { sender: 'bo@desk', ...payload }),
      signals: async () => (await store.record(runId)).questions.signals,
      open: (place = 'overview') => this.open(`runs/${runId}/${place}`),
    };
    await run.add(...events);
    return run;
  }

  async open(place: string): Promise<Page> {
    const opened = await openPage(this.browser, `${this.workspace.url}#/${place}`);
    this.opened.push(opened);
    return opened.page;
  }

  private async start(): Promise<void> {
    const url = await emptyDatabase();
    this.store = await Store.open(url);
    const real = (this.backend = backendFor({ env: { ...this.home.env, SEPTET_DATABASE_URL: url } }));
    const call = async (name: string, { run, ...input }: { run: string; question?: string }): Promise<unknown> => {
      const note = (name === 'reply' && !input.question) || undefined;
      if (isSignal(name)) return this.signal(run, name, { ...input, note, sender: 'ana@laptop' });
      if (name === 'me' && this.caller) return this.caller;
      if (name === 'cancel') return this.add(run, [{ type: 'ended', status: 'cancelled' }]);
      if (name === 'continue') return (this.continued.push(input), { runId: run });
      await this.store.hosts.beat({ id: 'staged', name: 'laptop', queue: 'staged' });
      return real.call(name as never, { ...input, ...(run && { run }) } as never);
    };
    [this.workspace, this.browser] = await Promise.all([
      serveWorkspace({ call } as Backend, { repo: '/srv/shop' }),
      launchBrowser(),
    ]);
  }

  private add(runId: string, events: RunEvent[]): Promise<unknown> {
    const keyed = events.map((event) => ({ key: String(++this.keys), event }));
    return this.store.journal.append(runId, keyed);
  }

  private async signal(runId: string, name: SignalName, payload: SignalPayload): Promise<Receipt> {
    const reading = readArrived(await this.store.record(runId), { name, nth: 1, args: [payload], shown: true });
    await this.add(runId, eventsOfSignal(reading));
    return (await this.store.record(runId)).questions.signals.at(-1)!;
  }
}
