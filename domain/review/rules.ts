// What sends a stage back to Code. Each is decided once and stored in its event, so changing one alters no past run.
import type { NoteRuling, RaisedFinding, Ruling } from '../run/journal';
import type { Finding, Note } from './types';

const MAX_NOTE_ROUNDS = 2;

/**
 * A confirmed bug must be fixed unless it is minor, or is older than the run and in a file that the run leaves alone.
 * A review holds no older bug against the author. A fix may have been undone because the person said so, and no seat
 * can release its finding, so that is held for them.
 */
export function ruleOnFinding(
  finding: RaisedFinding,
  ruling: Ruling,
  { inReview = false, predatesWords = false } = {},
): Ruling {
  const isOurs = !(ruling.older ?? finding.older) || (finding.touched && !inReview);
  // Evidence that cannot fail is none, however small the mistake that it misses.
  const mustFix = finding.criterion !== undefined || ((ruling.severity ?? finding.severity) !== 'minor' && isOurs);
  const status = ruling.mended ? 'fixed' : !ruling.confirmed ? 'refuted' : mustFix ? 'confirmed' : 'reported';
  return { ...ruling, status, ...(status === 'confirmed' && predatesWords && failsAgain(finding) && { held: true }) };
}

/** Its command failed with the bug, passed with the fix, and now fails. */
export function failsAgain(finding: RaisedFinding): finding is RaisedFinding & { brokenAt: string } {
  return Boolean(finding.brokenAt) && finding.reproduction?.exitCode !== 0;
}

/** To go on from a review is to ask for its findings to be fixed, the minor ones too. */
export function dueAfterReview<One extends Finding>(finding: One): One {
  return finding.status === 'reported' && !finding.older ? { ...finding, status: 'confirmed' } : finding;
}

/** A note on which Code and the Curator keep disagreeing is held for the person. */
export function ruleOnNote({ thread }: Note, ruling: NoteRuling): NoteRuling {
  const rounds = thread.filter(({ by }) => by === 'code').length;
  return { ...ruling, status: ruling.accepted ? 'accepted' : rounds >= MAX_NOTE_ROUNDS ? 'held' : 'open' };
}

/** An answer that comes with the very commit that had the bug fixes nothing. It is an argument, for the Skeptic. */
export function disputedAt(commit: string, findings: readonly (Finding & RaisedFinding)[]): string[] {
  return findings.filter((finding) => finding.status === 'answered' && finding.commit === commit).map(({ id }) => id);
}
