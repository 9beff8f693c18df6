import type { Config } from '../../domain/config';
import type { RunRecord } from '../../domain/run/record';

/** An outsider's code runs in the review of their pull request, and in every run that goes on from that. */
export function hasOutsidersCode({ review, lineage }: RunRecord): boolean {
  return Boolean(review?.outsider) || Boolean(lineage?.outsider);
}

export function withoutSecrets(config: Config, record: RunRecord): Config {
  if (!hasOutsidersCode(record)) return config;
  const repos = Object.entries(config.repos).map(([name, entry]) => [
    name,
    { ...entry, env: {}, setupEnv: {}, files: [] },
  ]);
  return { ...config, repos: Object.fromEntries(repos) as Config['repos'] };
}
