// A review as a forge gets it. What is posted carries its own marks, so a later review needs no database to know it.
import { harmless } from '../../domain/forge/harmless';
import type { NewReview } from '../../domain/forge/types';
import { brief, commit, firstOf, fitted, section } from '../../domain/report/parts';
import type { RunView } from '../../domain/run/run-view';
import { item } from '../../domain/text/markdown';
import { joined } from '../../domain/text/text';
import { count } from '../../domain/text/wording';
import {
  confirmedFindings,
  EXCUSABLE,
  findingInFull,
  gateOfReview,
  notesSection,
  reviewSummary,
} from '../../domain/review/outcome';
import type { Finding } from '../../domain/review/types';
import { digest } from '../../infra/hash';

const ROOM = 55_000;
const MARK = /^<!-- septet-review ([\w ]+) -->\r?$/gm;
const FINDING = /^<!-- septet-review finding [\w ]+ -->\r?\n([^]*?)(?=^<!-- septet-review |(?![^]))/gm;

export interface Prepared {
  /** Undefined if an earlier review has said all of it. */
  review?: NewReview;
  repeats: string[];
}

/** A mark further on may be in what another bot quotes. */
export function isPostedReview(text: string): boolean {
  return text.search(MARK) === 0;
}

/** The findings in what earlier reviews posted. */
export function findingsPosted(texts: string[]): string[] {
  return texts.flatMap((text) => [...text.matchAll(FINDING)].map((match) => match[1]!.trim()));
}

/** Whether this very run has been posted, by an attempt whose answer was lost. */
export function holdsRun(text: string, runId: string): boolean {
  return marksIn([text]).has(keyOf('run', runId));
}

/** `diff` tells which lines can take a comment. Without it every finding stands in the review's own text. */
export function prepareReview(run: RunView, earlier: string[], diff = ''): Prepared {
  const own = keyOf('run', run.runId);
  const known = marksIn(earlier.filter((text) => !holdsRun(text, run.runId)));
  const confirmed = confirmedFindings(run.findings);
  const fresh = confirmed.filter((finding) => !keysOf(finding).some((key) => known.has(key)));
  const repeats = confirmed.filter((finding) => !fresh.includes(finding)).map(({ id }) => id);
  const notes = run.notes.filter(({ title }) => !known.has(keyOf('note', words(title))));
  const gate = gateOfReview(run);
  const state = keyOf('commit', `${run.commit} ${gate?.green}`);
  if (fresh.length + notes.length === 0 && known.has(state)) return { repeats };

  const lines = linesIn(diff);
  const placed = fresh.map((finding) => {
    const [, path = '', line = ''] = /^(.*):(\d+)$/s.exec(finding.place) ?? [];
    const text = `${mark('finding', own, ...keysOf(finding))}\n${harmless(unmarked(findingInFull(finding)))}`;
    return { path, line: Number(line), body: text, fits: lines.has(`${path}:${line}`) };
  });
  const opening = joined([
    `Septet reviewed ${commit(run.commit ?? '')}. ${reviewSummary(run)}`,
    repeats.length > 0 && `Posted before and still there, so not repeated: ${count(repeats.length, 'finding')}.`,
    gate?.green === false &&
      section('Why the gate is red', [firstOf(gate.reasons.map(brief).map((one) => item(one))).join('\n')]),
    run.review?.excusable && EXCUSABLE,
    notesSection(notes),
    (run.unread ?? []).length > 0 && `No judge read ${count(run.unread!.length, 'file')}: large, binary or a lockfile.`,
  ]);
  const marks = mark(own, state, ...notes.map(({ title }) => keyOf('note', words(title))));
  const texts = [harmless(unmarked(opening)), ...placed.filter(({ fits }) => !fits).map(({ body }) => body)];
  const within = (all: string[]): string => joined(fitted(all, ROOM, (rest) => `Shortened by ${rest}.`));
  const comments = placed
    .filter(({ fits }) => fits)
    .map(({ path, line, body }) => ({ path, line, body: within([body]) }));
  return { review: { commit: run.commit ?? '', body: `${marks}\n${within(texts)}`, comments }, repeats };
}

/** A finding is one that was posted if it has that one's title or its failing command, in the same file. */
function keysOf({ title, place, reproduction }: Finding): string[] {
  const file = place.replace(/:\d+$/, '');
  const command =
    reproduction && reproduction.exitCode !== 0 ? [keyOf('command', `${file} ${reproduction.command}`)] : [];
  return [keyOf('title', `${file} ${words(title)}`), ...command];
}

/** A seat copies a title from Markdown, so its escapes and its case do not count. */
function words(title: string): string {
  return title.toLowerCase().replace(/[\s\\`\u200b]+|\.$/g, '');
}

function keyOf(kind: string, text: string): string {
  return digest(`${kind} ${text}`, 12);
}

function mark(...keys: string[]): string {
  return `<!-- septet-review ${keys.join(' ')} -->`;
}

/** The change under review chooses what its commands print, and must not be able to print a mark. */
function unmarked(text: string): string {
  return text.replaceAll('<!-- septet-', '<!--  septet-');
}

function marksIn(texts: string[]): Set<string> {
  return new Set(texts.flatMap((text) => [...text.matchAll(MARK)].flatMap((match) => match[1]!.split(' '))));
}

/** Each line of the new side that a patch shows, as PATH:LINE. A forge refuses a comment on any other. */
function linesIn(diff: string): Set<string> {
  const lines = new Set<string>();
  for (const file of diff.split(/^(?=diff --git )/m)) {
    const path = /^\+\+\+ b\/(.*?)\t?$/m.exec(file)?.[1];
    for (const [, from, length = '1'] of file.matchAll(/^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm)) {
      for (let at = 0; path && at < Number(length); at++) lines.add(`${path}:${Number(from) + at}`);
    }
  }
  return lines;
}
