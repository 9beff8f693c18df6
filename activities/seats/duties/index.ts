import type { Attempt, Duty } from '../duty';
import { agent } from './agent';
import { breaker } from './breaker';
import { code } from './code';
import { curator } from './curator';
import { judging } from './judging';
import { opinion } from './opinion';
import { plan } from './plan';
import { planCheck } from './plan-check';
import { reviewer } from './reviewer';
import { skeptic } from './skeptic';
import { validator } from './validator';

const DUTIES: { [Kind in Attempt['assignment']['duty']]: (attempt: Attempt<Kind>) => Duty } = {
  plan,
  'plan-check': planCheck,
  opinion,
  code,
  agent,
  break: judging(breaker),
  doubt: judging(skeptic),
  'fix-plan': judging(reviewer),
  curate: judging(curator),
  validate: judging(validator),
};

export function dutyOf<Kind extends keyof typeof DUTIES>(attempt: Attempt<Kind>): Duty {
  const kind: Kind = attempt.assignment.duty;
  return DUTIES[kind](attempt);
}
