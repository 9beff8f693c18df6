import type { Config, Env, Independence } from '../config';
import { missingKey, resolveModel } from './providers';

/** A configured model, as far as independence is concerned. */
export interface Member {
  name: string;
  lab: string;
  /** What may not judge its own work: the lab or, at the weaker levels, the underlying model. */
  party: string;
  standby: string[];
  /** The variable to set before it can be used. */
  missingKey?: string;
}

export function rosterOf(config: Config, env: Env, independence: Independence): Member[] {
  return Object.keys(config.models).map((name) => {
    const { lab, model, standby } = resolveModel(name, config);
    const party = independence === 'lab' ? lab : underlyingModel(model);
    return { name, lab, party, standby, missingKey: missingKey(name, config, env) };
  });
}

/** `anthropic/claude-opus-5.5:nitro` through a router is `claude-opus-5-5` at its own lab. */
function underlyingModel(id: string): string {
  return id
    .toLowerCase()
    .replace(/^.*\//, '')
    .replace(/:(free|nitro|floor|online|thinking|extended|exacto|latest)$/, '')
    .replace(/[._:@]/g, '-')
    .replace(/(-0|-latest|-\d{4}-?\d\d-?\d\d)$/, '');
}

export function withKeys(roster: Member[]): Member[] {
  return roster.filter((member) => !member.missingKey);
}

export function partiesOf(members: Member[]): string[] {
  return [...new Set(members.map((member) => member.party))];
}
