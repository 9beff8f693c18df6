declare const green: unique symbol;

/** Proof that the program ran the gate on this commit and it passed. Only `greenBuild` makes one. */
export interface GreenBuild {
  readonly commit: string;
  readonly [green]: true;
}

/** The guard behind rule 1. A verdict on any other commit than the one handed off proves nothing. */
export function greenBuild(commit: string, verdict: { commit: string; green: boolean }): GreenBuild | undefined {
  return verdict.green && verdict.commit === commit ? ({ commit } as GreenBuild) : undefined;
}
