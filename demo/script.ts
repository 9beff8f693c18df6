import type { Seat } from '../domain/models/seats';

// The demo's models. Each answers from the ids and the files that its request shows, whatever the wording around them.

export interface Call {
  name: string;
  arguments: object;
}

export interface Conversation {
  seat: Seat;
  brief: string;
  tools: string[];
  /** The replies that this model has given so far. */
  step: number;
  /** All that the program has said since the brief. */
  told: { role: string; text: string }[];
}

const call = (name: string, args: object): Call => ({ name, arguments: args });

const FINDING = /^### F\d+\b/m;
const OPEN_MESSAGE = /(?<=^### )M\d+\b(?! \(answered\))/gm;

const PLAN = {
  title: 'Read combined durations',
  design:
    'Match every `<number><unit>` part of the text and add the parts up. Spaces between parts are allowed, and the ' +
    'parts may come in any order, as the meeting chose. The signature and the `RangeError` stay as they are.',
  stages: [
    {
      title: 'Combined durations',
      goal: 'Change `parseDuration` in duration.js, with tests in combined.test.js.',
      criteria: [
        { id: 'AC-1', text: '"1h30m" and "2m 15s" give the sum of their parts.' },
        { id: 'AC-2', text: 'Text that is not a duration throws a RangeError.', unchanged: true },
      ],
    },
  ],
};

/** With two bugs: `m` is tried before `ms`, which a test catches, and text between parts is skipped, which none does. */
const FIRST_TRY = String.raw`const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?)(h|m|s|ms)/g;

function parseDuration(text) {
  const parts = [...text.matchAll(PART)];
  if (parts.length === 0) throw new RangeError('Not a duration: ' + text);
  return parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNITS[unit], 0);
}

module.exports = { parseDuration };
`;

const NEW_TESTS = `const assert = require('node:assert/strict');
const { test } = require('node:test');
const { parseDuration } = require('./duration');

test('adds up the parts', () => assert.equal(parseDuration('1h30m'), 5_400_000));
test('allows spaces between parts', () => assert.equal(parseDuration('2m 15s'), 135_000));
`;

const JUNK_TEST = `test('refuses text between parts', () => assert.throws(() => parseDuration('1h or 30m'), RangeError));`;

const assertion = (body: string): string =>
  `node -e "const assert = require('assert'), { parseDuration } = require('./duration'); ${body}"`;

const FINDINGS = [
  {
    title: 'Text between the parts is ignored',
    severity: 'major',
    file: 'duration.js',
    line: 5,
    detail: '"1h or 30m" gives 90 minutes, and "-5s" gives five seconds. Both should throw.',
    command: assertion(`assert.throws(() => parseDuration('1h or 30m'))`),
  },
  {
    title: 'Fractions are cut off',
    severity: 'major',
    file: 'duration.js',
    line: 2,
    detail: '"1.5h" looks as if it were read as 5h.',
    command: assertion(`assert.equal(parseDuration('1.5h'), 5400000)`),
  },
];

function architect({ step }: Conversation): Call[] {
  if (step === 0) return [call('read_file', { path: 'duration.js' })];
  if (step === 1) {
    const options = ['Accept the parts in any order.', 'Require larger units first.'];
    return [call('call_meeting', { decisions: [{ question: 'Is "30m1h" a duration?', options }] })];
  }
  const unchanged = '\n\nThe demo’s Architect is a script, and cannot follow an amendment. A real one would have.';
  return [call('submit_plan', { ...PLAN, design: PLAN.design + (step > 2 ? unchanged : '') })];
}

function vote({ seat }: Conversation): Call[] {
  const concern = seat === 'breaker' ? 'A lenient parser must still refuse text that is no part.' : undefined;
  return [call('submit_votes', { votes: [{ decision: 'D1', option: 'A', reason: 'Its meaning is plain.', concern }] })];
}

function code({ brief, step }: Conversation): Call[] {
  const edit = (path: string, from: string, to: string): Call =>
    call('edit_file', { path, old_text: from, new_text: to });
  const building = [
    [
      call('write_file', { path: 'duration.js', content: FIRST_TRY }),
      call('write_file', { path: 'combined.test.js', content: NEW_TESTS }),
    ],
    [call('hand_off', { message: 'Read combined durations' })],
    [edit('duration.js', '(h|m|s|ms)', '(ms|s|m|h)')],
    [call('shell', { cmd: 'npm test' })],
    [call('hand_off', { message: 'Try ms before m\n\nOtherwise "500ms" is read as 500 minutes.' })],
  ];
  const answers = [
    { id: 'F1', answer: 'Anything left over once the parts are taken out now throws. There is a test.' },
    { id: 'N1', answer: 'The README now shows a combined duration.' },
  ];
  const fixing = [
    [
      edit('duration.js', 'parts.length === 0', `parts.length === 0 || text.replace(PART, '').trim()`),
      edit('combined.test.js', '135_000));', `135_000));\n${JUNK_TEST}`),
      edit('README.md', 'm and h.', "m and h, and they can be combined: `'1h30m'`."),
    ],
    [call('hand_off', { message: 'Refuse text between the parts of a duration', answers })],
  ];
  if (FINDING.test(brief)) return fixing[step] ?? [];
  return /^(# [A-Z]\w+ \d+$|(\w+ )?combined\.test\.js\b)/m.test(brief)
    ? [call('hand_off', { message: 'Answer' })]
    : (building[step] ?? []);
}

function breaker({ brief, tools }: Conversation): Call[] {
  if (tools.includes('submit_wrong_versions')) {
    const edits = [{ path: 'duration.js', old_text: 'sum + Number(amount)', new_text: 'Number(amount)' }];
    return [call('submit_wrong_versions', { versions: [{ id: 'AC-1', what: 'Only the last part counts.', edits }] })];
  }
  if (!FINDING.test(brief)) return [call('submit_findings', { findings: FINDINGS })];
  return [
    call('submit_findings', { findings: [], fixes: [{ id: 'F1', fixed: true, reason: 'Its command now passes.' }] }),
  ];
}

/** Goes by what the program saw when it ran each finding's command. */
function skeptic({ brief }: Conversation): Call[] {
  const verdicts = [...brief.matchAll(/^### (F\d+)\b.*?exit code (\d+)/gims)].map(([, id, exitCode]) =>
    exitCode === '0'
      ? { id, verdict: 'refuted', reason: 'The Breaker’s own command passes: the pattern does read fractions.' }
      : { id, verdict: 'confirmed', reason: 'The command fails as described, and the task says that this must throw.' },
  );
  return [call('submit_verdicts', { verdicts })];
}

function reviewer(): Call[] {
  const fix = 'matchAll skips what it cannot match. Throw if anything but spaces is left over, and test "1h or 30m".';
  return [call('submit_fixes', { fixes: [{ id: 'F1', fix }] })];
}

function curator({ brief, tools }: Conversation): Call[] {
  if (tools.includes('submit_concerns')) return [call('submit_concerns', { concerns: [] })];
  if (/^### N1\b/m.test(brief)) {
    return [
      call('submit_notes', { notes: [], rulings: [{ id: 'N1', verdict: 'accept', reason: 'The diff shows it.' }] }),
    ];
  }
  const note = { title: 'README.md does not mention combined durations', detail: 'It shows only single units.' };
  return [call('submit_notes', { notes: [note] })];
}

function validator(): Call[] {
  const criteria = [
    { id: 'AC-1', tests: ['adds up the parts', 'allows spaces between parts'] },
    { id: 'AC-2', tests: ['refuses a word', 'refuses text between parts'] },
  ];
  return [call('submit_evidence', { criteria })];
}

export function scriptedCalls(conversation: Conversation): Call[] {
  if (conversation.tools.includes('submit_votes')) return vote(conversation);
  const { seat, brief, told } = conversation;
  // A form that came back for lack of an answer to the person is sent again.
  const step = conversation.step - told.filter(({ role, text }) => role === 'tool' && text.match(OPEN_MESSAGE)).length;
  const ids = new Set([brief, ...told.map(({ text }) => text)].join('\n').match(OPEN_MESSAGE));
  const answers = [...ids].map((id) => ({ id, answer: 'The demo’s seats are scripts, and cannot follow this.' }));
  const script = { architect, code, breaker, skeptic, reviewer, curator, validator }[seat];
  return script({ ...conversation, step }).map(({ name, arguments: form }) => {
    if (name === 'submit_plan') return call(name, { ...form, replies: answers });
    const own = 'answers' in form ? (form.answers as object[]) : [];
    return call(name, name === 'hand_off' ? { ...form, answers: [...own, ...answers] } : form);
  });
}
