import type { RaisedFinding, Ruling } from '../run/journal';
import type { Finding } from '../run/run-view';

export type TrackedFinding = Finding & RaisedFinding;

const SPEAKERS = { detail: 'breaker', ruling: 'skeptic', fix: 'reviewer', answer: 'code' } as const;

/** The Breaker's findings. None is ever removed: each ends fixed, refuted, reported, or accepted by the person. */
export class Findings {
  readonly all: TrackedFinding[] = [];

  having(status: Finding['status']): TrackedFinding[] {
    return this.all.filter((finding) => finding.status === status);
  }

  find(id: string): TrackedFinding | undefined {
    return this.all.find((finding) => finding.id === id);
  }

  /** A known id comes back as the same finding, with its earlier ruling, for the Skeptic to rule on again. */
  raise(raised: RaisedFinding): void {
    const known = this.find(raised.id);
    if (!known) return void this.all.push({ ...raised, status: 'open' });
    say(known, 'detail', raised.detail);
    say(known, 'fix', undefined);
    if (raised.severity !== known.severity) known.raisedAs = undefined;
    Object.assign(known, raised, { status: 'open' });
  }

  rule({ id, confirmed, reason, severity, mended }: Ruling): void {
    const finding = this.find(id);
    if (finding?.status !== 'open') return;
    say(finding, 'ruling', reason);
    if (mended) return void Object.assign(finding, { status: 'fixed', reproduction: mended });
    if (severity && severity !== finding.severity) {
      const raisedAs = finding.raisedAs ?? finding.severity;
      Object.assign(finding, { severity, raisedAs: raisedAs === severity ? undefined : raisedAs });
    }
    const mustFix = finding.severity !== 'minor' && (!finding.older || finding.touched);
    finding.status = !confirmed ? 'refuted' : mustFix ? 'confirmed' : 'reported';
  }

  plan(id: string, fix: string): void {
    const finding = this.find(id);
    if (finding) say(finding, 'fix', fix);
  }

  answer(id: string, answer: string): void {
    const finding = this.find(id);
    if (finding?.status !== 'confirmed' && finding?.status !== 'answered') return;
    say(finding, 'answer', answer);
    finding.status = 'answered';
  }

  /** An answer that comes with the very commit that had the bug fixes nothing. It is an argument, for the Skeptic. */
  reopenUnchanged(commit: string): void {
    for (const finding of this.having('answered')) if (finding.commit === commit) finding.status = 'open';
  }

  fixed(id: string): void {
    const finding = this.find(id);
    if (finding?.status === 'answered') finding.status = 'fixed';
  }

  acceptConfirmed(): void {
    for (const finding of this.having('confirmed')) finding.status = 'accepted';
  }
}

/** A seat's new words take the place of its last ones, which are kept. */
function say(finding: Finding, field: keyof typeof SPEAKERS, text: string | undefined): void {
  const last = finding[field];
  if (last && !text?.startsWith(last)) (finding.earlier ??= []).push({ by: SPEAKERS[field], text: last });
  Object.assign(finding, { [field]: text });
}
