import { acceptsAt, type Answered, type Line, type RaisedFinding, type Ruling } from '../run/journal';
import type { Finding } from './types';

export type TrackedFinding = Finding & RaisedFinding;

const SPEAKERS = { detail: 'breaker', ruling: 'skeptic', fix: 'reviewer', answer: 'code' } as const;

/** The Breaker's findings. None is ever removed: each ends fixed, refuted, reported, or accepted by the person. */
export class Findings {
  readonly all: TrackedFinding[] = [];
  /** Ids of the confirmed ones that wait for the person before Code gets them. */
  readonly held = new Set<string>();
  /** Ids of those that are older than some words of the person's, which may have put them out of scope. */
  readonly predateWords = new Set<string>();

  having(status: Finding['status']): TrackedFinding[] {
    return this.all.filter((finding) => finding.status === status);
  }

  find(id: string): TrackedFinding | undefined {
    return this.all.find((finding) => finding.id === id);
  }

  apply(line: Line): void {
    if (line.type === 'continued') this.all.push(...structuredClone(line.findings));
    else if (line.type === 'broke') {
      for (const id of line.fixed) this.move(id, 'answered', 'fixed');
      for (const finding of line.findings) this.raise(finding);
    } else if (line.type === 'wrong-versions') for (const finding of line.findings) this.raise(finding);
    else if (line.type === 'gated') {
      const { gate, disputed, returned = [] } = line;
      // Events of 0.1.0 do not name them.
      const unchanged = this.all.filter(({ commit }) => gate.green && commit === gate.commit).map(({ id }) => id);
      for (const id of disputed ?? unchanged) this.move(id, 'answered', 'open');
      for (const finding of returned) this.raise(finding);
    } else if (line.type === 'ruled') for (const ruling of line.rulings) this.rule(ruling);
    else if (line.type === 'fixes-planned') for (const { id, fix } of line.fixes) say(this.find(id), 'fix', fix);
    else if (line.type === 'handed-off') for (const { id, answer } of line.answers) this.answer(id, answer);
    else if (line.type === 'answered' && line.topic.kind === 'findings') this.settleHeld(line);
    else if (acceptsAt('review', line)) for (const finding of this.having('confirmed')) finding.status = 'accepted';
    if (bringsWords(line)) for (const { id } of this.all) this.predateWords.add(id);
  }

  /** Those that an `accept` does not name stay held. One that goes to Code is held again only after further words. */
  private settleHeld({ decision, items }: Answered): void {
    for (const id of [...this.held].filter((one) => !items || items.includes(one))) {
      this.held.delete(id);
      if (decision === 'accept') this.move(id, 'confirmed', 'accepted');
      else this.predateWords.delete(id);
    }
  }

  /** A known id comes back as the same finding, with its earlier ruling, for the Skeptic to rule on again. */
  private raise(raised: RaisedFinding): void {
    const known = this.find(raised.id);
    if (!known) return void this.all.push({ ...raised, status: 'open' });
    say(known, 'detail', raised.detail);
    say(known, 'fix', undefined);
    // Only an answer that is still being judged speaks of this commit.
    if (known.status !== 'answered' && known.status !== 'open') say(known, 'answer', undefined);
    if (raised.severity !== known.severity) known.raisedAs = undefined;
    Object.assign(known, raised, { status: 'open', run: undefined });
  }

  private rule({ id, confirmed, reason, severity, older, status, mended, held }: Ruling): void {
    const finding = this.find(id);
    if (finding?.status !== 'open') return;
    say(finding, 'ruling', reason);
    finding.older = older ?? finding.older;
    if (mended) finding.reproduction = mended;
    else if (severity && severity !== finding.severity) {
      const raisedAs = finding.raisedAs ?? finding.severity;
      Object.assign(finding, { severity, raisedAs: raisedAs === severity ? undefined : raisedAs });
    }
    finding.status = status ?? (mended ? 'fixed' : confirmed ? confirmedIn010(finding) : 'refuted');
    if (held) this.held.add(id);
  }

  private answer(id: string, answer: string): void {
    this.move(id, 'confirmed', 'answered');
    if (this.find(id)?.status === 'answered') say(this.find(id), 'answer', answer);
  }

  private move(id: string, from: Finding['status'], to: Finding['status']): void {
    const finding = this.find(id);
    if (finding?.status === from) finding.status = to;
  }
}

function bringsWords(line: Line): boolean {
  if (line.type === 'signalled') return line.receipt.outcome === 'noted';
  return line.type === 'continued' ? !line.wordless : line.type === 'answered' && Boolean(line.text);
}

/** Version 0.1.0 stored no status with a ruling, and this is what it meant. */
function confirmedIn010({ severity, older, touched }: TrackedFinding): Finding['status'] {
  return severity !== 'minor' && (!older || touched) ? 'confirmed' : 'reported';
}

/** A seat's new words take the place of its last ones, which are kept. */
function say(finding: Finding | undefined, field: keyof typeof SPEAKERS, text: string | undefined): void {
  if (!finding) return;
  const last = finding[field];
  if (last && !text?.startsWith(last)) (finding.earlier ??= []).push({ by: SPEAKERS[field], text: last });
  Object.assign(finding, { [field]: text });
}
