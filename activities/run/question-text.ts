import { partlyProtected, protectsTests } from '../../domain/gate/baselines';
import type { TestResult } from '../../domain/gate/gate';
import { seatName, SEATS } from '../../domain/models/seats';
import type { Topic, Question } from '../../domain/questions/questions';
import type { Finding, Note } from '../../domain/review/types';
import type { RunRecord } from '../../domain/run/record';
import { block, code, inline, item, quote } from '../../domain/text/markdown';
import { capped, joined } from '../../domain/text/text';
import { whyAskedAgain } from './asked-again';
import { commandLines, countsText } from './plan-gate-text';
import { planText } from './plan-text';

type Text = Pick<Question, 'title' | 'body' | 'actions'>;

const MAX_LISTED_TESTS = 200;
const MAX_LISTED_CAUSES = 8;
/** Temporal's UI takes 20 KB. */
const MAX_DETAILS_BYTES = 18_000;
const BACK_TO_CODE = "If Code's commit is the cause, say so with `reply` before you resume. It then goes back to Code.";

export function questionText(topic: Topic, record: RunRecord, task?: string): Text {
  const text = textOf(topic, record, task);
  const again = whyAskedAgain(topic, text.body, record);
  return again ? { ...text, body: joined([`**${again}**`, text.body]) } : text;
}

function textOf(topic: Topic, record: RunRecord, task?: string): Text {
  switch (topic.kind) {
    case 'plan':
      return {
        title: topic.revision === 1 ? 'Approve the plan?' : `Approve the plan, as revised (version ${topic.revision})?`,
        body: planText(record, { task }),
        actions: { approve: 'build this plan', reply: 'send the Architect an amendment' },
      };
    case 'sandbox':
      return {
        title: 'No sandbox works on this host. Run commands unconfined?',
        body: joined([
          "The repository's code and the models' commands could then do whatever you can: read your keys, change your files, reach the network, and approve a plan.",
          block(topic.reason),
          'To say yes for every run, set `sandbox.mode` to `off`.',
        ]),
        actions: {
          approve: 'run them unconfined, for this run on this host',
          resume: 'try again, once that is mended',
        },
      };
    case 'setup':
      if (record.stages.current) return unprotectedQuestion(record.setup);
      return {
        title: 'The repository cannot be set up on its base commit',
        body: joined([
          'No model has been called yet. Put the toolchain on your `PATH`, or mend `gate` or `repos` in the configuration, then resume.',
          commandLines(record.setup.commands, record.setup.origins).join('\n'),
          block(record.setup.setupFailure ?? ''),
        ]),
        actions: { resume: 'try again', approve: goOnUnprotected(record.setup) },
      };
    case 'tests':
      return testsQuestion(record);
    case 'gate':
      if (topic.trial) return leaveQuestion(record.setup);
      return {
        title: 'Adopt other commands for the gate?',
        body: joined([
          quote(record.setup.proposal?.reason ?? ''),
          'Now:',
          commandLines(record.setup.commands).join('\n'),
          'Proposed:',
          commandLines(record.setup.proposal?.commands ?? {}).join('\n'),
          trialLine(record.setup),
        ]),
        actions: { approve: 'adopt them, for later runs too', reply: 'keep the present commands, and say why' },
      };
    case 'seat':
      return {
        title: `${whoHas(topic.assignment)} needs your answer`,
        body: quote(record.questions.bySeats.get(topic.assignment) ?? ''),
        actions: { reply: 'answer it' },
      };
    case 'answer':
      return {
        title: 'End with this answer? The Curator doubts it',
        body: joined([
          quote(record.taskAnswer.standing?.text ?? ''),
          "The Curator's concerns:",
          (record.taskAnswer.standing?.concerns ?? []).map((concern) => item(inline(concern))).join('\n'),
        ]),
        actions: { approve: 'end the run with it, and no branch', reply: 'say what you want instead' },
      };
    case 'size':
      return {
        title: `The change has grown to ${record.quick.lines} lines. Give it the full review?`,
        body: joined([
          'That is over `limits.quickLines`. In the full review the Curator also reads it against the task, and the Validator looks for evidence.',
          "Code's commit message:",
          quote(record.work.handOffs.at(-1)?.message ?? ''),
        ]),
        actions: { approve: 'give it the full review', reply: '"accept" goes on with the Breaker alone' },
      };
    case 'notes':
      return {
        title: "Hand these notes of the Curator's to the stage, or drop them?",
        body: record.ledger
          .having('held')
          .map((note) => noteText(note, record))
          .join('\n'),
        actions: { approve: 'hand them all to Code', reply: '"drop" drops all, and "drop N2 N3" only those' },
      };
    case 'findings':
      return {
        title: 'These fixed findings are back. Do you still want them fixed?',
        body: joined([
          'The command of each fails again. That may follow from what you have asked for since, and only you can let one through.',
          record.findings.all
            .filter(({ id }) => record.findings.held.has(id))
            .map(findingItem)
            .join('\n'),
          "Code's commit message:",
          quote(record.work.handOffs.at(-1)?.message ?? ''),
        ]),
        actions: {
          approve: 'send them back to Code',
          reply:
            '"accept" leaves all unfixed, for the report, and "accept F2 F3" only those; any other text goes to Code with them',
        },
      };
    case 'limit':
      return limitQuestion(topic, record);
    case 'paused':
      return {
        title: 'The run is paused',
        body: 'Once a step that is under way has ended, it spends nothing. You can read its diff, and leave notes.',
        actions: { resume: 'carry on' },
      };
    case 'parked':
      return {
        title: 'The run is parked',
        body: joined([quote(topic.reason), record.stages.phase === 'gate' ? BACK_TO_CODE : '']),
        actions: { resume: 'try again, once that is mended' },
      };
  }
}

function goOnUnprotected({ baselines }: RunRecord['setup']): string {
  return `go on, with ${protectsTests(baselines.current) ? 'only some tests' : 'no test'} protected`;
}

function unprotectedQuestion(setup: RunRecord['setup']): Text {
  const { commands, incomingFailure } = setup;
  const { current } = setup.baselines;
  const ofBase = current?.partial ? partlyProtected() : 'No test passes on the base commit, so none is protected.';
  return {
    title: `${incomingFailure ? 'The commit that was merged in has tests that cannot be protected.' : ofBase} Go on?`,
    body: joined([commandLines(commands).join('\n'), block(incomingFailure ?? current?.explanation ?? 'No test ran.')]),
    actions: { resume: 'test the base commit again', approve: goOnUnprotected(setup) },
  };
}

function trialLine({ proposal, baselines }: RunRecord['setup']): string {
  const trial = proposal && baselines.trialOf(proposal.commands);
  return trial ? `On the base commit: ${inline(countsText(trial))}` : '';
}

function leaveQuestion({ baselines: { wanted = {}, current } }: RunRecord['setup']): Text {
  return {
    title: 'May the Architect try this setup? It would have the network',
    body: joined([
      'It is more than an install of what the repository declares. It runs on the base commit, with your `setupEnv`.',
      commandLines(wanted).join('\n'),
      current?.explanation ? `With the present commands:\n\n${block(current.explanation)}` : '',
    ]),
    actions: { approve: 'let it be tried; this adopts nothing', reply: 'refuse, and say what to do instead' },
  };
}

function testsQuestion({ gates, work }: RunRecord): Text {
  const { tests = [], diff = '' } = gates.last?.red?.excusable ?? {};
  const listed = capped(
    tests.map(({ why }) => inline(why)),
    MAX_LISTED_TESTS,
  ).map((line) => item(line));
  return {
    title: `Excuse ${tests.length === 1 ? 'this test' : `these ${tests.length} tests`}? Nothing else keeps the gate red`,
    body: joined([
      listed.join('\n'),
      ...failureMessages(tests),
      "Code's commit message:",
      quote(work.handOffs.at(-1)?.message ?? ''),
      diff && block(diff, 'diff'),
    ]),
    actions: {
      approve: 'excuse this change to them all; those that remain and pass are protected again',
      reply: '"excuse NAME, FILE or GLOB" excuses some; any other text refuses, and goes to Code',
    },
  };
}

/** One cause often fails many tests in the same words, which are shown once. */
function failureMessages(tests: TestResult[]): string[] {
  const failing = tests.filter(({ message }) => message?.trim());
  const causes = [...new Set(failing.map(({ message }) => message!))];
  return causes.slice(0, MAX_LISTED_CAUSES).map((cause) => {
    const [first, ...others] = failing.filter(({ message }) => message === cause);
    const more = others.length > 0 ? ` and ${others.length} more fail` : ' fails';
    return `Why ${code(first!.id)}${more}:\n\n${block(cause.trim())}`;
  });
}

/** An assignment's id names its seat. An agent's goes on from Code's. */
function whoHas(assignment: string): string {
  const steps = assignment.split('.');
  const seat = SEATS.find((one) => one === steps.at(-1));
  if (steps.slice(0, -1).includes('code')) return `Code's agent ${steps.at(-1)}`;
  return seat === 'code' ? 'Code' : seat ? `The ${seatName(seat)}` : 'A seat';
}

function limitQuestion(
  { limit, assignment = '', reason = '', raiseTo }: Extract<Topic, { kind: 'limit' }>,
  record: RunRecord,
): Text {
  const goOn = { approve: 'allow as many again', reply: 'go on, with your advice' };
  const raising = (otherwise: string): Text['actions'] => ({
    approve: `raise it to ${raiseTo?.usd ? `$${raiseTo.usd.toFixed(2)}` : otherwise}`,
    resume: 'go on, once you have raised the limit in the configuration',
  });
  switch (limit) {
    case 'money':
      if (raiseTo?.unpriced) {
        const actions = { approve: 'use it with no limit in dollars', resume: 'go on, once you have set its price' };
        return { title: 'A hosted model has no known price', body: quote(reason), actions };
      }
      return {
        title: 'The run has reached its spending limit',
        body: quote(reason),
        actions: raising(`${raiseTo?.tokens} tokens`),
      };
    case 'follow':
      return {
        title: 'The pull request has reached its limit',
        body: quote(reason),
        actions: raising(`${raiseTo?.rounds} follow-ups`),
      };
    case 'steps':
    case 'stuck':
      return {
        title: `${whoHas(assignment)} ${limit === 'steps' ? 'has used all its steps' : 'is stuck'}`,
        body: joined([quote(reason), `See what it did with ${code(`septet logs --seat ${assignment}`)}.`]),
        actions: { ...goOn, approve: 'let it go on' },
      };
    case 'gate':
      return {
        title: `The gate is still red after all the attempts of stage ${record.stages.current}`,
        body: block(record.gates.last?.red?.explanation ?? ''),
        actions: goOn,
      };
    case 'review':
      return {
        title: `The review of stage ${record.stages.current} has used all its rounds`,
        body: [
          ...record.findings.having('confirmed').map(findingItem),
          ...record.ledger.having('open').map((note) => noteText(note, record)),
        ].join('\n'),
        actions: {
          ...goOn,
          reply: '"accept" leaves these unfixed, for the report; any other text is advice to go on with',
        },
      };
    case 'criteria':
      return {
        title: `Stage ${record.stages.current} still lacks evidence`,
        body: joined([
          record.stages.missing
            .map((id) => item(`**${inline(id)}** ${inline(record.stages.validations.get(id)?.missing ?? '')}`))
            .join('\n'),
          "Code's last word:",
          quote(record.work.handOffs.at(-1)?.message ?? ''),
        ]),
        actions: {
          approve: 'send it back to Code',
          reply: '"accept" passes the stage, and the report says so; any other text is advice to go on with',
        },
      };
  }
}

function findingItem({ id, title, place, ruling }: Finding): string {
  return item(`**${id}** ${inline(title)} (${code(place)})`, [inline(ruling ?? '')]);
}

function noteText({ id, title, detail, repeats, thread }: Note, { ledger }: RunRecord): string {
  const earlier = thread.length === 0 ? ledger.notes.find((note) => note.id === repeats) : undefined;
  return item(`**${id}** ${inline(title)}`, [
    inline(detail),
    earlier && `It may repeat ${earlier.id} (${earlier.status}): ${inline(earlier.title)}`,
    ...thread.map(({ by, text }) => `${by}: ${inline(text)}`),
  ]);
}

/** The question as Temporal's UI shows it. This text enters the workflow's history. */
export function temporalDetails(
  runId: string,
  topic: Topic,
  { id, title, body, actions }: Omit<Question, 'openedAt'>,
): string {
  const firstPlan = topic.kind === 'plan' && topic.revision === 1;
  const payloads = {
    approve: firstPlan ? 'no payload' : code(`{"question": "${id}"}`),
    reply: code(`{"question": "${id}", "text": "…"}`),
    resume: 'no payload',
  };
  const signals = (['approve', 'reply', 'resume'] as const).flatMap((signal) =>
    actions[signal] ? item(`**${signal}**, with ${payloads[signal]}: ${actions[signal]}`) : [],
  );
  const shown = Buffer.from(body).subarray(0, MAX_DETAILS_BYTES).toString();
  const whole = shown === body ? '' : `Read all of it with ${code(`septet status ${runId}`)}.`;
  return joined([
    `## ${title}`,
    'To answer, choose More Actions, then Send a Signal:',
    signals.join('\n'),
    whole,
    shown,
  ]);
}
