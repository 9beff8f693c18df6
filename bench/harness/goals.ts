export type Goal = [relation: '≤' | '<' | '≥', bound: number];

/** Each topic is a file in bench/. Its other figures have no goal, and explain these. */
export const GOALS: Record<string, Record<string, Goal>> = {
  step: { stepVsPi: ['≤', 1], stepGrowth: ['≤', 1.5] },
  run: { runOverhead: ['≤', 1.04], largeRunOverhead: ['≤', 1.1], runHistoryKB: ['<', 500] },
  dependencies: { warmRunGrowth: ['≤', 1.2], firstRunOverhead: ['≤', 1.3], diskOverInstall: ['≤', 1.5] },
  'real-gates': {
    gateNode: ['≤', 1.15],
    gatePython: ['≤', 1.15],
    gateGo: ['≤', 1.15],
    gateRust: ['≤', 1.15],
    gateJava: ['≤', 1.15],
  },
  crowd: { crowdedOverAlone: ['≤', 1.1] },
  parallel: { parallelSpeedup: ['≥', 3.5] },
  cache: { cachePrefix: ['≥', 1] },
  tokens: { uncachedVsRelease: ['≤', 0.5] },
  load: { concurrentRuns: ['≥', 200], peakMB: ['≤', 3000] },
  cli: { statusVsNode: ['≤', 10], helpBeyondTwiceNodeMs: ['≤', 50] },
  'stored-runs': { listGrowth: ['≤', 2], statusGrowth: ['≤', 2], listCallGrowth: ['≤', 2], statusCallGrowth: ['≤', 2] },
  jobs: { shellCallRatio: ['≤', 1.5], jobStartRatio: ['≤', 1.5], gigabyteGrowthMb: ['<', 50] },
  gateway: { firstByteRatio: ['≤', 3], streamsAtOnce: ['≥', 200], endpointPeakMb: ['<', 300] },
  gate: { gateNodeTestOverheadMs: ['≤', 1000], gateJestOverheadMs: ['≤', 1000] },
  spawner: { spawnerSpeedup: ['≥', 2] },
  recovery: { recoverySeconds: ['≤', 15], cancelSeconds: ['≤', 3] },
  'large-repo': {
    repoPrepareGrowth: ['≤', 1],
    repoCheckoutGrowth: ['≤', 1],
    repoSearchGrowth: ['≤', 1],
    repoGateOverheadGrowth: ['≤', 1],
  },
};

export const DEFAULT_TOPICS = ['dependencies', 'real-gates', 'run', 'step', 'load', 'crowd'];

export function holds(value: number, [relation, bound]: Goal): boolean {
  return { '≤': value <= bound, '<': value < bound, '≥': value >= bound }[relation];
}
