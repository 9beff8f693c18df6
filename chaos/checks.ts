// What must hold after a run, whatever struck it. The witnesses are the model server's log and the person's repository.
import type { LoggedMessage } from '../infra/store/transcripts';
import { type Request, USAGE } from './models';
import type { ChaosRun } from './run';
import { AGENT_REPORT_STEP, executionsIn, RECALL, RED_CODE, RED_TEST } from './script';

export interface Evidence {
  run: ChaosRun;
  /** The same script without faults. */
  reference: ChaosRun;
  /** The run's transcripts as Postgres has them. */
  stored: LoggedMessage[];
  /** When a frozen worker was let go. */
  thaws: number[];
}

const JUDGES = ['break', 'doubt', 'fix-plan', 'curate', 'validate', 'wrong-version'];
const USD_PER_REPLY = (USAGE.input * 1 + USAGE.output * 2) / 1e6;

export const CHECKS: Record<string, (evidence: Evidence) => Iterable<string>> = {
  *delivery({ run, reference }) {
    yield* run.failures;
    if (run.view?.status !== 'delivered' || reference.view?.status !== 'delivered') return;
    const [got, wanted] = [run, reference].map(isExact(run) ? repositoryOf : outcomeOf);
    for (const [what, value] of Object.entries(got)) {
      if (value !== wanted[what]) yield `The repository has ${what}:\n${value}\nWithout faults:\n${wanted[what]}`;
    }
  },

  *'reply-asked-again'(evidence) {
    const { run, thaws } = evidence;
    for (const [answered, storedAt] of storedReplies(evidence)) {
      const again = run.log.filter((request) => request.moment === answered.moment && request.at > storedAt);
      if (
        again.some((request) => !beginsAnew(request, answered, evidence) && !leftBeforeFreeze(request, run.log, thaws))
      ) {
        yield `${answered.moment} was asked for again after its reply was stored.`;
      }
    }
  },

  *noticed({ run }) {
    if (run.mustPark && run.parkings.length === 0) yield 'Temporal and Postgres disagreed, and the run never parked.';
  },

  *'command-ran-again'({ run }) {
    if (run.restored) return;
    const repeats = run.log.flatMap(({ news }) => executionsIn(news)).filter(({ times }) => times > 1);
    yield* new Set(repeats.map(({ command, times }) => `The command ${command} ran ${times} times.`));
  },

  *recall({ run }) {
    const last = run.log.findLast(({ moment }) => moment === 'code.7');
    const recalls = last && JSON.stringify(last.body.messages).split(RECALL).length - 1;
    if (last && isExact(run) && recalls !== 1) yield `The job's recall arrived ${recalls} times.`;
  },

  *approval({ run }) {
    if (run.log.some(({ duty, at }) => duty === 'code' && at < run.approvedAt)) yield 'Code began before the approval.';
    if (run.view?.status === 'delivered' && !run.approved.has(run.view.plan.markdown)) yield 'Another plan was built.';
    for (const { key, decides } of run.view?.status === 'delivered' ? run.sent : []) {
      const taken = run.view.signals.filter((receipt) => receipt.key === key && receipt.outcome !== 'ignored').length;
      // An answer that meets a parking decides nothing, and the person gives it again.
      const least = run.parkings.length > 0 ? 0 : Number(decides);
      if (taken < least || taken > Number(decides)) yield `The signal ${key} took effect ${taken} times.`;
    }
  },

  *'red-handed-off'({ run }) {
    const shown = run.log.filter(({ duty, brief }) => JUDGES.includes(duty) && brief.includes(RED_CODE));
    yield* shown.map(({ moment }) => `${moment} was shown the red commit.`);
    const told = run.log.some(({ duty, news }) => duty === 'code' && news.includes(RED_TEST));
    if (run.view?.status === 'delivered' && !told) yield 'Code was never told that its gate was red.';
  },

  *spend(evidence) {
    const { view } = evidence.run;
    if (view?.status !== 'delivered') return;
    const replies = [...storedReplies(evidence).keys()];
    if (view.spend.usd < replies.length * USD_PER_REPLY - 1e-9)
      yield `$${view.spend.usd} for ${replies.length} replies.`;
    // A request that was lost counts at its worst case, which would hide a missing charge. Its tokens do not count.
    for (const seat of new Set(replies.map(({ model }) => model))) {
      const owed = replies.filter(({ model }) => model === seat).length * USAGE.output;
      const recorded = view.spend.lines.find((line) => line.seat === seat)?.output ?? 0;
      if (recorded < owed) yield `The ${seat} seat's stored replies hold ${owed} tokens, and ${recorded} are recorded.`;
    }
  },
};

/** A restore takes steps away whose edits stay, so they are made twice. A command that meets a full disk may make none. */
function isExact({ restored, log }: ChaosRun): boolean {
  return (
    !restored &&
    !log.some(({ news }) => /No space left|I\/O error|Stopped before it finished|Cut off by a crash/.test(news))
  );
}

/** What must come out even then. */
function outcomeOf(run: ChaosRun): Record<string, string> {
  const { repo, runId, view } = run;
  const { 'these changes': _changes, 'this tree': _tree, 'these commits': _commits, ...rest } = repositoryOf(run);
  const gate = view.gates.at(-1);
  return {
    ...rest,
    'this code': repo.git('show', `septet/${runId}:total.js`, `septet/${runId}:total.test.js`),
    'a branch that passed the gate': String(gate.green && gate.commit === repo.git('rev-parse', `septet/${runId}`)),
  };
}

function repositoryOf({ repo, runId }: ChaosRun): Record<string, string> {
  const branch = `septet/${runId}`;
  return {
    'these branches': repo.git('branch', '--format=%(refname:short)').replace(runId, 'RUN'),
    'these changes': repo.git('diff', '--unified=0', 'main', branch),
    'this tree': repo.git('rev-parse', `${branch}^{tree}`),
    'these commits': repo.git('log', '--format=%s', branch),
    'this many deliveries': String(repo.git('reflog', branch).split('\n').length),
    'this checkout': repo.git('status', '--porcelain', '--branch'),
  };
}

/**
 * The requests whose replies were stored, each with the time by which it was. A reply counts as stored when Postgres
 * has it, and also when a later request quotes it, since nothing may be built on a reply before it is stored. Any other
 * was lost in flight, and may be asked for again, as may one that a restore took away.
 */
function storedReplies({ run: { log, lost }, stored }: Evidence): Map<Request, number> {
  const times = log.map((request): [Request, number] => {
    const row = stored.find(({ message }) => message.role === 'assistant' && message.text === request.mark);
    const quoted = log.find(({ body }) => body.messages.some(({ content }) => content === request.mark));
    if (!row && request.at <= lost.to && (quoted?.at ?? 0) >= lost.from) return [request, Infinity];
    return [request, Math.min(row ? Date.parse(row.at) : Infinity, quoted?.at ?? Infinity)];
  });
  return new Map(times.filter(([, at]) => at < Infinity));
}

/**
 * An agent's checkout is removed once its report is stored. If a restore then takes that report away, the steps that
 * are left speak of files that are gone, so the agent opens a new conversation. Each link of that must be seen.
 */
function beginsAnew(request: Request, answered: Request, { run: { log, lost }, stored }: Evidence): boolean {
  const reportWasLost = log.some(
    ({ conversation, step, at, mark }) =>
      conversation === request.conversation &&
      step === AGENT_REPORT_STEP &&
      at <= lost.to &&
      !stored.some(({ message }) => message.text === mark),
  );
  const acrossRestore = answered.at <= lost.to && request.at > lost.to;
  return request.duty === 'agent' && reportWasLost && acrossRestore && request.brief !== answered.brief;
}

/**
 * A worker can freeze after its request has passed the fence and before the bytes leave. No fence can hold that one
 * back: it is the first after the thaw, and follows the worker's last one in the conversation without a gap.
 */
function leftBeforeFreeze(request: Request, log: Request[], thaws: number[]): boolean {
  const before = log
    .slice(0, log.indexOf(request))
    .findLast(({ conversation, from }) => conversation === request.conversation && from === 'worker');
  const justThawed = thaws.some((at) => at > (before?.at ?? 0) && at <= request.at && request.at < at + 2500);
  return request.from === 'worker' && justThawed && request.step <= (before?.step ?? -1) + 1;
}
