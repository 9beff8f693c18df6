import type { Duty, DutyContext } from '../duty';
import { agent } from './agent';
import { answerCheck } from './answer';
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
import { wrongVersions } from './wrong-version';

const DUTIES = {
  plan,
  'plan-check': planCheck,
  'answer-check': answerCheck,
  opinion,
  code,
  agent,
  break: judging(breaker),
  doubt: judging(skeptic),
  'fix-plan': judging(reviewer),
  curate: judging(curator),
  validate: judging(validator),
  'wrong-version': wrongVersions,
};
type Duties = typeof DUTIES;

/** What a workflow may assign: a duty's name, with what that duty must be told. */
export type DutyAssignment = {
  [Name in keyof Duties]: Parameters<Duties[Name]>[0]['assignment'] & { duty: Name };
}[keyof Duties];

export function dutyOf(context: DutyContext): Duty {
  return DUTIES[context.assignment.duty as keyof Duties](context as never);
}
