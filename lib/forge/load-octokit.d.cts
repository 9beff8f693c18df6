import type * as octokit from 'octokit';

export function loadOctokit(): Promise<typeof octokit>;
