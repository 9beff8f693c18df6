import type { GateCommands } from '../../domain/gate/gate';
import { seatName } from '../../domain/models/seats';
import type { Said } from '../../domain/questions/questions';
import type { CommandRun, Finding, Note } from '../../domain/review/types';
import type { RunRecord } from '../../domain/run/record';
import { block, closeFence } from '../../domain/text/markdown';
import { capped, clip, fairLength, joined } from '../../domain/text/text';
import { outline } from '../run/plan-text';
import type { Section } from './duty';

// What more than one seat is shown. Text from the repository and from commands always stands in a fenced block.

const MAX_LISTED_EXCUSES = 30;
const MAX_LISTED_MESSAGES = 100;
/** Room for the longest note. */
const MAX_MESSAGES_LENGTH = 60_000;
const MAX_IDS_LENGTH = 2000;
const MAX_ENTRIES_LENGTH = 60_000;
/** Room for an entry's id and title, so that none is ever left out. */
const MIN_ENTRY_LENGTH = 400;

export function section(title: string, ...parts: Section[]): Section {
  const body = joined(parts);
  return body && `## ${title}\n\n${body}`;
}

/** A section of findings, notes or reports. Where there is too much of them, the longest are cut. */
export function entries(title: string, texts: string[]): Section {
  const longest = Math.max(MIN_ENTRY_LENGTH, fairLength(texts, MAX_ENTRIES_LENGTH));
  return section(title, ...texts.map((text) => closeFence(clip(text, longest, { counted: true }))));
}

/** Of bounded length, whatever was said. What needs an answer comes first for room, and then the latest. */
export function personsWords(messages: readonly Said[]): Section {
  const isOpen = ({ id, answer }: Said): boolean => id !== undefined && !answer;
  const ranked = [...messages.filter(isOpen), ...messages.filter((said) => !isOpen(said)).reverse()];
  const chosen = new Set(ranked.slice(0, MAX_LISTED_MESSAGES));
  const whole = messages.filter((said) => chosen.has(said)).map(messageText);
  const longest = fairLength(whole, MAX_MESSAGES_LENGTH);
  const cut = whole.length < messages.length || longest < Infinity;
  return section(
    'From the person',
    ...whole.map((text) => clip(text, longest)),
    cut && `These ${messages.length} messages are too long to show whole. Read the rest with read_messages.`,
  );
}

export function messageText({ id, about, text, answer }: Said): string {
  return joined([
    `### ${id ? `${id} (${answer ? 'answered' : 'not answered yet'}). ` : ''}${about}\n${text}`,
    answer && `The answer from ${seatName(answer.seat)}: ${answer.text}`,
  ]);
}

export function approvedPlan({ planning, stages }: RunRecord, stage: number, { whole = true } = {}): Section {
  const { plan } = planning;
  if (!plan) return undefined;
  const passed = stages.passed.size > 0 ? ' The earlier stages have passed.' : '';
  const later = stage < plan.stages.length ? ' The later stages are not due yet.' : '';
  return section(
    'The approved plan',
    plan.revision > 1 && "It already includes the person's amendments.",
    whole ? outline(plan).trim() : plan.design,
    `**This is stage ${stage} of ${plan.stages.length}.**${passed}${later}`,
  );
}

export function architectsFindings({ planning }: RunRecord): Section {
  return section('What the Architect found in the repository', planning.plan?.found);
}

export function gateCommandsText(commands: GateCommands): string {
  return block(
    Object.entries(commands)
      .map(([name, value]) => `${name}: ${String(value)}`)
      .join('\n'),
  );
}

export function excusedTests({ excusePatterns: patterns }: RunRecord['gates']): Section {
  const listed = block(capped(patterns, MAX_LISTED_EXCUSES).join('\n'));
  return (
    patterns.length > 0 &&
    'The person has excused these tests, for one change each. One that is deleted stays deleted, and nothing need ' +
      `take its place. One that still passes after its change is protected in that form:\n${listed}`
  );
}

/** Only the judges of a review ever see a commit that is not green. */
export function gateSoFar({ gates, setup }: RunRecord): Section {
  const { tests, flaky = [] } = gates.all.at(-1) ?? {};
  const { red } = gates.last ?? {};
  if (!gates.last) return section('The gate', 'There is none: the base commit shows no way to run tests.');
  if (red)
    return section(
      'The gate',
      `It is red on this commit:\n${block(red.explanation)}`,
      gateCommandsText(setup.commands),
    );
  return section(
    'The gate',
    `It is green on this commit${tests?.passed ? `: ${tests.passed} tests passed, ${tests.skipped} skipped` : ', by its exit code'}. You need not run it again.`,
    tests &&
      tests.failed > 0 &&
      `${tests.failed} failed, as on the base commit: ${clip(setup.baselines.current?.failing.join(', ') ?? '', MAX_IDS_LENGTH)}`,
    flaky.length > 0 && `Flaky: ${clip(flaky.join(', '), MAX_IDS_LENGTH)}`,
    gateCommandsText(setup.commands),
    excusedTests(gates),
  );
}

export function commandResult(result: CommandRun): string {
  return `${block(result.command, 'sh')}\n${commandEnding(result)}`;
}

export function commandEnding({ exitCode, output }: CommandRun): string {
  const ending = exitCode === null ? 'It did not finish' : `Exit code ${exitCode}`;
  return `${ending}${output.trim() ? `:\n${block(output)}` : ', with no output.'}`;
}

export function findingText(finding: Finding): string {
  const { id, title, severity, place, older, detail, reproduction, ruling, fix, answer, earlier = [] } = finding;
  // A confirmed finding waits for an answer, so any that it has came before the ruling.
  const isOverruled = finding.status === 'confirmed';
  return joined([
    `### ${id}: ${title}`,
    `${severity}, at ${place}${older ? ', older than this run' : ''}`,
    detail,
    reproduction ? `The program ran this on a clean checkout:\n${commandResult(reproduction)}` : 'It has no command.',
    ...earlier.map(({ by, text }) => `Earlier, from ${seatName(by)}: ${text}`),
    answer && isOverruled && `Earlier, from Code: ${answer}`,
    ruling && `The Skeptic's last ruling: ${ruling}`,
    fix && `The Reviewer's fix: ${fix}`,
    answer && !isOverruled && `Code's answer: ${answer}`,
  ]);
}

export function findingLine({ id, status, title, place, ruling }: Finding): string {
  // To the Curator, "answered" would read as a call for its ruling.
  return `- ${id} (${status === 'answered' ? 'fix not yet checked' : status}) ${title}, at ${place}${status === 'refuted' ? `. Why not: ${ruling}` : ''}`;
}

export function noteText({ id, status, title, detail, repeats, thread }: Note): string {
  const state = status === 'merged' ? `merged into ${repeats}` : status;
  return [`### ${id} (${state}): ${title}`, detail, ...thread.map(({ by, text }) => `- ${by}: ${text}`)].join('\n');
}
