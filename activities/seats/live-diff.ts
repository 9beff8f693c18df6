import { LIVE_DIFF } from '../../infra/store/blobs';
import type { Workspace } from '../../lib/workspace/types';
import type { RunContext } from '../run/context';
import type { SeatTool } from './calls';

/** Calls that follow each other at once, as those of one reply do, cost one look at the files. */
const QUIET_MS = 200;
const DURING_A_CALL_MS = 5000;

/** Keeps the diff of Code's files in Postgres, for clients on any host. No step waits for it, or fails with it. */
export class LiveDiff {
  private timer?: NodeJS.Timeout;
  private storing = Promise.resolve();
  private queued = false;
  private tree?: string;

  constructor(
    private readonly context: RunContext,
    private readonly workspace: Workspace,
  ) {}

  /** The same tool. The diff follows whatever it changes. */
  following(tool: SeatTool): SeatTool {
    if (tool.readOnly && !tool.waits) return tool;
    return {
      ...tool,
      run: async (args, call) => {
        const timer = setInterval(() => this.store(), DURING_A_CALL_MS);
        try {
          return await tool.run(args, call);
        } finally {
          clearInterval(timer);
          this.soon();
        }
      },
    };
  }

  soon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.store(), QUIET_MS);
  }

  /** Stores what is still due, for the files may now stay as they are for days. */
  async finish(): Promise<void> {
    if (this.timer) this.store();
    await this.storing;
  }

  /** The hand-off has stored the diff of its commit. */
  async withdraw(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    await this.storing;
    await this.context.store.blobs.remove(this.context.runId, LIVE_DIFF);
  }

  private store(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.queued) return;
    this.queued = true;
    // A file that a command removes while git reads it is one way to fail. The next look mends that.
    this.storing = this.storing.then(() => this.look()).catch(() => undefined);
  }

  private async look(): Promise<void> {
    const { store, runId, area } = this.context;
    this.queued = false;
    const tree = await this.workspace.peek();
    if (tree === this.tree) return;
    await store.blobs.put(runId, LIVE_DIFF, area.redact(await area.repository.diff(area.base, tree)));
    this.tree = tree;
  }
}
