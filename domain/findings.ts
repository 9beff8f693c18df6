import type { RaisedFinding } from './journal';
import type { Finding } from './run-view';

export type TrackedFinding = Finding & RaisedFinding;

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
    if (known) Object.assign(known, raised, { status: 'open', fix: undefined });
    else this.all.push({ ...raised, status: 'open' });
  }

  rule(id: string, confirmed: boolean, reason: string): void {
    const finding = this.find(id);
    if (finding?.status !== 'open') return;
    const mustFix = finding.severity !== 'minor' && (!finding.older || finding.touched);
    finding.status = !confirmed ? 'refuted' : mustFix ? 'confirmed' : 'reported';
    finding.ruling = reason;
  }

  plan(id: string, fix: string): void {
    const finding = this.find(id);
    if (finding) finding.fix = fix;
  }

  answer(id: string, answer: string): void {
    const finding = this.find(id);
    if (finding?.status === 'confirmed') Object.assign(finding, { answer, status: 'answered' });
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
