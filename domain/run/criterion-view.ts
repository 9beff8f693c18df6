import { strengthOf } from '../review/strength';
import type { Criterion } from './plan';
import type { RunRecord } from './record';
import type { CriterionView } from './run-view';

export function criterionView({ id, text, unchanged }: Criterion, { stages, findings }: RunRecord): CriterionView {
  const { evidence = [], wrong, missing: lacks } = stages.validations.get(id) ?? {};
  // Evidence that lets a wrong version pass is none, unless the Skeptic finds that version not to be wrong.
  const finding = findings.find(wrong?.finding ?? '');
  const refused = finding && finding.status !== 'refuted';
  const missing = lacks ?? (refused ? `Its evidence passes on a wrong version too (${finding.id}).` : undefined);
  return { id, text, unchanged, evidence, strength: missing ? undefined : strengthOf(evidence), wrong, missing };
}
