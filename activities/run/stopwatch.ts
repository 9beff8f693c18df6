import { randomUUID } from 'node:crypto';
import type { OwnedSpan } from '../../infra/store/spans';
import type { Store } from '../../infra/store/store';

/** Counts an attempt's time as work, but for the stretches that it is told were spent waiting for providers. */
export class Stopwatch {
  private working?: OwnedSpan;
  private saving: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly runId: string,
    private readonly owner: string,
  ) {
    this.working = this.span('work', Date.now());
  }

  /** Saves the work up to now. The figure is only shown, so a save that fails must not fail the work. */
  tick(): Promise<unknown> {
    if (this.working) this.save({ ...this.working, to: Date.now() });
    return this.saving;
  }

  waitingSince(moment: number): void {
    if (!this.working) return;
    this.save({ ...this.working, to: moment });
    this.save(this.span('providers', moment));
    this.working = undefined;
  }

  workingSince(moment: number): void {
    this.working ??= this.span('work', moment);
  }

  private span(kind: OwnedSpan['kind'], from: number): OwnedSpan {
    return { id: randomUUID(), owner: this.owner, kind, from, to: from };
  }

  private save(span: OwnedSpan): void {
    this.saving = this.saving.then(() => this.store.spans.save(this.runId, span)).catch(() => undefined);
  }
}
