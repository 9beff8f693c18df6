import { Runtime } from '@temporalio/worker';
import type { Home } from '../infra/home';
import type { Store } from '../infra/store/store';
import { createGateway, type WatchedGateway } from '../lib/gateway/gateway';

/** Each is always reported, so that a rule sees a zero and not a gap. */
const STATES = ['queued', 'running', 'waiting', 'parked', 'paused'];

/** Septet's own metrics, which the SDK's exporter serves beside its own. They name no run and no person. */
export class Metrics {
  readonly gateway: WatchedGateway;
  private readonly meter = Runtime.instance().metricMeter;

  constructor(home: Home) {
    const failures = this.meter.createCounter('septet_provider_failures_total', undefined, 'Failed model requests');
    this.gateway = createGateway(home, ({ name, provider }, kind) => failures.add(1, { model: name, provider, kind }));
  }

  /** What comes from the database is the same at every worker, and keeps its last value while that is down. */
  async update(store: Store): Promise<void> {
    const set = (name: string, help: string, value: number, labels?: Record<string, string>): void =>
      this.meter.createGauge(`septet_${name}`, 'float', undefined, help).set(value, labels);
    for (const [model, open] of this.gateway.circuits()) {
      set('circuit_open', 'Whether this worker leaves the model alone', Number(open), { model });
    }
    const [runs, spend, hosts] = [await store.places.census(), await store.day.spend(), await store.hosts.all()];
    for (const state of new Set([...STATES, ...runs.map((row) => row.state)])) {
      const { count = 0, seconds = 0 } = runs.find((row) => row.state === state) ?? {};
      set('runs', 'Unfinished runs', count, { state });
      if (state !== 'waiting' && state !== 'parked') continue;
      set('oldest_question_seconds', 'The age of the oldest open question', seconds, { state });
    }
    const usd = [...spend.values()].reduce((sum, each) => sum + each, 0);
    set('spend_24h_usd', 'What counts against limits.usdPerDay', usd);
    set('hosts_lost', 'Hosts that are not heard from', hosts.filter(({ missed }) => missed).length);
  }
}
