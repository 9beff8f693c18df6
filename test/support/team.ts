// Seven scripted models behind one strict loopback provider. Each reply is a function of its request, as a real one's is.
import { SEATS } from '../../domain/models/seats';
import type { Duty } from '../../domain/run/assignment';
import { due, stageIn, unansweredIn } from './briefs';
import { leaveIfNoSandbox } from './needs';
import { type Answer, type Dialect, type Provider, startProvider } from './providers';

export interface Asked {
  duty: Duty;
  /** The model's id on the wire: its seat's name, unless a test configures others. */
  model: string;
  /** The first user message of this conversation, with what its latest round was told. */
  brief: string;
  /** Replies so far in this conversation's latest round. */
  step: number;
  /** All that came after the last reply: tool results and the program's lines. The brief, at step 0. */
  news: string;
  /** The stage that the brief names, or 1. */
  stage: number;
  body: any;
}

export type Call = { name: string; arguments?: object | string };
export type Reply = Call | Call[] | Answer | undefined;
/** A duty that is left out, or that answers `undefined`, gets the obliging default. */
export type Script = Partial<Record<Duty, (asked: Asked) => Reply | Promise<Reply>>>;

export const call = (name: string, args: object | string = {}): Call => ({ name, arguments: args });

export const PROJECT = {
  'package.json': JSON.stringify({ name: 'sums', version: '1.0.0', scripts: { test: 'node --test' } }),
  'sum.js': 'exports.sum = (a, b) => a + b;\n',
  'sum.test.js': testFile('adds', `require('./sum').sum(1, 2), 3`),
};

export function testFile(name: string, equal: string): string {
  return `require('node:test').test('${name}', () => require('node:assert').strictEqual(${equal}));\n`;
}

export function planOf(stages = 1, extra: object = {}): Call {
  const stage = (n: number) => ({
    title: `Part ${n}`,
    goal: `Add part${n}.js.`,
    criteria: [{ id: `AC-${n}`, text: `Part ${n} gives ${n}.` }],
  });
  const all = Array.from({ length: stages }, (_, at) => stage(at + 1));
  return call('submit_plan', { title: 'Add the parts', design: 'One file for each part.', stages: all, ...extra });
}

export const write = (path: string, content: string): Call => call('write_file', { path, content });

export function buildPart(stage: number): Call[] {
  return [
    write(`part${stage}.js`, `module.exports = ${stage};\n`),
    // Without the part this fails an assertion, so no run spends time on a wrong version.
    write(
      `part${stage}.test.js`,
      testFile(`part ${stage}`, `require('fs').existsSync('part${stage}.js') && require('./part${stage}'), ${stage}`),
    ),
  ];
}

const textOf = (content: any): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? textOf(part.content)).join('\n') : (content ?? '');

/** The person's messages that this conversation was shown as unanswered. */
export function messagesIn({ body }: Asked): string[] {
  return [...new Set<string>((body?.messages ?? []).flatMap(({ content }) => unansweredIn(textOf(content))))];
}

/** Hands off with an answer to everything that the brief lists, and to the person. */
export function handOff(asked: Asked, extra: object = {}): Call {
  const ids = [...due(asked), ...messagesIn(asked)];
  return call('hand_off', {
    message: `Add part ${asked.stage}`,
    answers: ids.map((id) => ({ id, answer: 'Done.' })),
    ...extra,
  });
}

export const DEFAULTS: Required<Script> = {
  plan: () => planOf(),
  'plan-check': () => call('submit_concerns', { concerns: [] }),
  opinion: (asked) =>
    call('submit_votes', {
      votes: due(asked).map((decision) => ({ decision, option: 'A', reason: 'Simplest.' })),
    }),
  code: (asked) => (asked.step === 0 ? buildPart(asked.stage) : handOff(asked)),
  agent: () => call('submit_report', { report: 'Done.', complete: true }),
  break: (asked) =>
    call('submit_findings', {
      findings: [],
      fixes: due(asked).map((id) => ({ id, fixed: true, reason: 'Gone.' })),
    }),
  doubt: (asked) =>
    call('submit_verdicts', {
      verdicts: due(asked).map((id) => ({ id, verdict: 'confirmed', reason: 'Seen.' })),
    }),
  'fix-plan': (asked) => call('submit_fixes', { fixes: due(asked).map((id) => ({ id, fix: 'Mend it.' })) }),
  curate: (asked) =>
    call('submit_notes', {
      notes: [],
      rulings: due(asked).map((id) => ({ id, verdict: 'accept', reason: 'Fine.' })),
    }),
  validate: (asked) =>
    call('submit_evidence', {
      criteria: due(asked).map((id) => ({ id, tests: [`part ${id.slice(3)}`] })),
    }),
  'wrong-version': (asked) =>
    call('submit_wrong_versions', { versions: due(asked).map((id) => ({ id, what: 'A script knows none.' })) }),
};

const DUTY_BY_TOOL: Record<string, Duty> = {
  submit_plan: 'plan',
  submit_concerns: 'plan-check',
  submit_votes: 'opinion',
  hand_off: 'code',
  submit_report: 'agent',
  submit_findings: 'break',
  submit_verdicts: 'doubt',
  submit_fixes: 'fix-plan',
  submit_notes: 'curate',
  submit_evidence: 'validate',
  submit_wrong_versions: 'wrong-version',
};

const NEXT_ROUND = /^# [A-Z]\w+ \d+$/m;

/** Reads a Chat Completions or Anthropic Messages request. */
export function readRequest(body: any): Asked {
  const messages = body.messages.filter(({ role }) => role !== 'system');
  const texts: string[] = messages.map(({ content }) => textOf(content));
  // Code's later rounds go on with its conversation, each under a heading of the first level.
  const round = texts.findLastIndex((text, at) => at > 0 && NEXT_ROUND.test(text));
  const first = round < 0 ? texts[0]! : texts[0]!.replace(/^### [FN]\d+.*/gm, '');
  const brief = round < 0 ? first : `${first}\n\n${texts[round]}`;
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  return {
    duty: body.tools.map((tool) => DUTY_BY_TOOL[tool.name ?? tool.function.name]).find(Boolean),
    model: body.model,
    brief,
    step: messages.slice(round + 1).filter(({ role }) => role === 'assistant').length,
    news: messages
      .slice(lastReply + 1)
      .map(({ content }) => textOf(content))
      .join('\n'),
    stage: stageIn(brief),
    body,
  };
}

export interface Team {
  provider: Provider;
  /** Every request that was put to the script, in order. */
  asked: Asked[];
  of(duty: Duty): Asked[];
  /** `providers`, `models` and `seats` of a configuration: one model and one lab for each seat. */
  config: { providers: Record<string, object>; models: Record<string, any>; seats: Record<string, string> };
  env: Record<string, string | undefined>;
}

/** A plan answers the person's messages, unless its script says otherwise. */
const replying = (asked: Asked) => (made: Call) => {
  const replies = messagesIn(asked).map((id) => ({ id, answer: 'Planned.' }));
  const owes = made.name === 'submit_plan' && replies.length > 0;
  return owes ? call(made.name, { replies, ...(made.arguments as object) }) : made;
};

export async function startTeam(script: Script = {}, dialect: Dialect = 'deepseek'): Promise<Team> {
  const asked: Asked[] = [];
  const provider = await startProvider(dialect, async (body) => {
    const request = readRequest(body);
    asked.push(request);
    const reply = (await script[request.duty]?.(request)) ?? (await DEFAULTS[request.duty](request))!;
    const answer = Array.isArray(reply) || 'name' in reply ? { calls: [reply].flat().map(replying(request)) } : reply;
    return { reasoning: 'Thinking it over.', ...answer };
  });
  const model = (seat: string) => ({
    provider: 'team',
    model: seat,
    lab: `${seat}-lab`,
    price: { input: 1, output: 2 },
  });
  return {
    provider,
    asked,
    of: (duty) => asked.filter((request) => request.duty === duty),
    config: {
      providers: { team: provider.config },
      models: Object.fromEntries(SEATS.map((seat) => [seat, model(seat)])),
      seats: Object.fromEntries(SEATS.map((seat) => [seat, seat])),
      ...leaveIfNoSandbox(),
    },
    env: { [provider.keyVariable]: provider.key },
  };
}
