import { randomUUID } from 'node:crypto';
import { refuseIfAny, type SeatTool } from '../../../activities/seats/calls';
import { runLoop } from '../../../activities/seats/loop';
import { effortFor, OUTPUT_TOKENS } from '../../../activities/seats/model';
import { toolsOfSeat } from '../../../activities/seats/seat-tools';
import { Transcript } from '../../../activities/seats/transcript';
import type { Config, Env } from '../../../domain/config';
import { messageOf, ToolError } from '../../../domain/errors';
import { type Seat, seatName, SEATS } from '../../../domain/models/seats';
import type { Team } from '../../../domain/models/team';
import type { Entry } from '../../../domain/run/transcript';
import type { Home } from '../../../infra/home';
import { createGateway } from '../../../lib/gateway/gateway';
import { routeBy } from '../../../lib/gateway/proxy';
import type { Gateway, ModelReply } from '../../../lib/gateway/types';
import { specOf } from '../../../lib/tools/calls';
import { openMcpTools } from '../../../lib/tools/mcp/toolsets';
import { count } from '../../wording';
import type { Check } from './checks';

const MAX_STEPS = 5;
const TIMEOUT_MS = 300_000;
/** Several words, which a provider that misreads a schema cannot pass on. */
const PHRASE = 'echo several plain words';

interface Setting {
  config: Config;
  env: Env;
  home: Home;
}

/**
 * Tries every configured model in each seat that it may take, and one that has none in Code's. Each is on its own, so
 * that no standby can stand in for it.
 */
export async function checkModels(setting: Setting, team: Team | undefined): Promise<Check[]> {
  const gateway = createGateway(setting.home);
  const toolsOf = new Map<Seat, SeatTool[]>();
  for (const seat of SEATS) toolsOf.set(seat, await offeredTo(seat, setting));
  return Promise.all(
    Object.keys(setting.config.models).map(async (model): Promise<Check> => {
      const taken = SEATS.filter((seat) => team?.seats[seat].includes(model));
      const seats: Seat[] = taken.length > 0 ? taken : ['code'];
      const [name, startedAt] = [`model ${model}`, Date.now()];
      const replies: ModelReply[] = [];
      for (const seat of seats) {
        const failure = await converse({ ...setting, gateway, model, seat, offered: toolsOf.get(seat)!, replies });
        if (failure) return { name, status: 'failed', detail: `As ${seatName(seat)}: ${failure}` };
      }
      const warnings = [...new Set(replies.flatMap((reply) => reply.warnings))];
      const figures = [
        count(replies.length, 'step'),
        count(
          replies.reduce((sum, { usage }) => sum + usage.input + usage.output, 0),
          'token',
        ),
        `${Math.round((Date.now() - startedAt) / 100) / 10} s`,
        replies.some(({ reasoning }) => reasoning) ? 'with reasoning' : 'no reasoning shown',
      ];
      const detail = [`${figures.join(', ')}, as ${seats.map(seatName).join(', ')}.`, ...warnings].join(' ');
      return { name, status: warnings.length > 0 ? 'warning' : 'ok', detail };
    }),
  );
}

/** An MCP server that is down has a check of its own, which says so. */
async function offeredTo(seat: Seat, { config, env }: Setting): Promise<SeatTool[]> {
  const [signal, fence] = [AbortSignal.timeout(TIMEOUT_MS), async () => undefined];
  const mcp = await openMcpTools({ config, env, route: routeBy(env), seat, signal, fence }).catch(() => undefined);
  await mcp?.close();
  return [...toolsOfSeat(seat, config, env), ...(mcp?.tools ?? [])];
}

interface Conversation extends Setting {
  gateway: Gateway;
  model: string;
  seat: Seat;
  offered: SeatTool[];
  /** Each reply is added. */
  replies: ModelReply[];
}

/**
 * Returns why it failed, if it did. The second step can succeed only if the provider takes back its own reasoning and
 * call, and the tool's result.
 */
async function converse(conversation: Conversation): Promise<string | undefined> {
  const { gateway, config, env, model, seat, offered, replies } = conversation;
  const word = randomUUID().slice(0, 6);
  const { tools, text } = exercise(offered, word);
  const asking = { system: 'This is a check of your tools. Act only through them.', tools: tools.map(specOf) };
  const opening: Entry = { kind: 'opening', ...asking, text, place: '' };
  const transcript = new Transcript([opening, { kind: 'turn', number: 1, heard: 0, lastStep: MAX_STEPS }]);
  const signal = AbortSignal.timeout(TIMEOUT_MS);

  const failure = await runLoop({
    ...{ transcript, tools, signal },
    async model() {
      const reply = await gateway.complete({
        ...{ ...asking, config, env, signal },
        models: [model],
        messages: transcript.messages,
        maxOutputTokens: OUTPUT_TOKENS,
        fitBudget: true,
        effort: effortFor(seat),
        conversationId: word,
        meter: { reserve: async () => ({ settle: async () => undefined }) },
      });
      replies.push(reply);
      return reply;
    },
    recalls: async () => [],
    save: async () => undefined,
    reopen: async () => opening,
    redact: (said) => said,
  }).then(({ outcome }) => ('reason' in outcome ? outcome.reason : undefined), messageOf);
  const wrong = transcript.messages.findLast((message) => message.role === 'tool' && message.failed);
  return failure && wrong ? `${failure} Its last wrong call got: ${wrong.text.split('\n\n')[0]}` : failure;
}

/** The seat's tools as it is offered them. Their arguments are checked as in a run, but none does anything. */
function exercise(real: SeatTool[], word: string): { tools: SeatTool[]; text: string } {
  const [first, field] = real.some(({ name }) => name === 'shell') ? ['shell', 'cmd'] : ['search', 'pattern'];
  const form = real.find(({ ends }) => ends)?.name;
  const run =
    (name: string): SeatTool['run'] =>
    async (args) => {
      const given = (args as Record<string, unknown>)[field];
      if (name === first) {
        refuseIfAny(given === PHRASE ? [] : [`\`${field}\` arrived as ${JSON.stringify(given)}, not as "${PHRASE}".`]);
        return { text: `The word is ${word}.` };
      }
      if (name !== form) throw new ToolError(`This check uses only ${first} and ${form}.`);
      refuseIfAny(JSON.stringify(args).includes(word) ? [] : [`The form lacks the word that ${first} gives.`]);
      return { text: 'Received.', ending: { outcome: { kind: 'submitted' } } };
    };
  return {
    tools: real.map((tool) => ({ ...tool, run: run(tool.name) })),
    text:
      `Call ${first} with \`${field}\` set to "${PHRASE}". Its result gives a word. Then call ${form} with brief, ` +
      'made-up content, with at least one entry in its first list, and with that word in one of its texts.',
  };
}
