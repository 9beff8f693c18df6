import { Failure } from './failure';

const FAILURES_TO_OPEN = 3;
const PROBE_RETRY_MS = 1000;

/** One request's way through a circuit. */
export interface Passage {
  /** The provider has begun to answer, which is all that a probe needs to learn. */
  answering(): void;
  succeeded(): void;
  failed(failure: Failure, cooldownMs: number): void;
  /** Always called last. Alone, it says nothing about the provider. */
  leave(): void;
}

/** Keeps requests away from a model that is down or has asked for a pause. After the pause, one probe goes first. */
export class Circuit {
  private failuresInARow = 0;
  private open?: { until: number; cause: Failure };
  private probe?: Passage;

  /** Why no request may go now. */
  refusal(): Failure | undefined {
    if (!this.open) return undefined;
    const remaining = Math.ceil(this.open.until - performance.now());
    if (remaining <= 0 && !this.probe) return undefined;
    const { kind, message } = this.open.cause;
    return new Failure(kind, message, { retryAfterMs: remaining > 0 ? remaining : PROBE_RETRY_MS });
  }

  /** Only when there is no refusal. */
  enter(): Passage {
    const probed = this.open;
    const passage: Passage = {
      answering: () => {
        // A pause that began after the probe left still stands.
        if (this.open === probed) this.open = undefined;
        passage.leave();
      },
      succeeded: () => {
        passage.answering();
        this.failuresInARow = 0;
      },
      failed: (failure, cooldownMs) => this.record(failure, cooldownMs),
      leave: () => {
        if (this.probe === passage) this.probe = undefined;
      },
    };
    if (probed) this.probe = passage;
    return passage;
  }

  private record(failure: Failure, cooldownMs: number): void {
    if (!failure.temporary || failure.overdue) return;
    const tripped = ++this.failuresInARow >= FAILURES_TO_OPEN;
    const pause = failure.retryAfterMs ?? (tripped ? cooldownMs : undefined);
    if (pause === undefined) return;
    this.open = { until: Math.max(this.open?.until ?? 0, performance.now() + pause), cause: failure };
  }
}
