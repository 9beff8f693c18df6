// Stands in for the store's types until infra/store has them.
import type { Config } from '../domain/config';
import type { Message } from '../domain/conversation';
import type { RunSummary, RunView } from '../domain/run-view';
import { Store as Landed } from '../infra/store/store';

export interface Store {
  runs: {
    create(run: {
      runId: string;
      task: string;
      title: string;
      repo: string;
      from?: string;
      configFile?: string;
      host: string;
      limits: Config['limits'];
    }): Promise<void>;
    remove(runId: string): Promise<void>;
    get(runId: string): Promise<{ configFile?: string } | undefined>;
    find(prefix: string): Promise<string[]>;
    list(): Promise<RunSummary[]>;
  };
  view(runId: string): Promise<RunView>;
  transcripts: {
    read(
      runId: string,
      options: { assignment?: string; after?: number },
    ): Promise<{ id: number; assignment: string; message: Message }[]>;
  };
  blobs: { text(runId: string, name: string): Promise<string | undefined> };
  close(): Promise<void>;
}
export const Store = Landed as unknown as { open(url: string): Promise<Store> };
