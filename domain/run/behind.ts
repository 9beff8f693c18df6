/** The branch that the work started from had, at delivery, gone on without it. */
export interface Behind {
  branch: string;
  commits: number;
  /** The files at which a merge would stop. Missing where the two share no history. */
  conflicts?: string[];
}
