import type { NativeConnectionOptions } from '@temporalio/worker';

export interface TemporalServer {
  address: string;
  namespace: string;
  uiUrl?: string;
  /** Why the machine's other users can reach the private server, if they can. */
  open?: string;
  /** Present for a server that `TEMPORAL_*` selects. Holds secrets: never print or store it. */
  credentials?: Pick<NativeConnectionOptions, 'tls' | 'metadata'> & { apiKey?: string };
}

export interface Servers {
  /** Holds the password: show it only through `withoutPassword`. */
  databaseUrl: string;
  temporal: TemporalServer;
}
