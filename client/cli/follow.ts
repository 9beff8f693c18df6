import { messageOf } from '../../domain/errors';
import { readApproval } from '../../domain/questions/approval';
import { type Question, type Receipt } from '../../domain/questions/questions';
import { reviewFails } from '../../domain/review/outcome';
import { hasEnded, isDone, type RunView } from '../../domain/run/run-view';
import type { Septet } from '../septet';
import { printable } from '../wording';
import { interruptibly } from './output';
import { rememberShown } from './shown';
import { board } from './terminal/board';
import { Keyboard } from './terminal/keyboard';
import { hang } from './terminal/layout';
import {
  answerCommands,
  choices,
  endingLines,
  lostHost,
  queuedFor,
  offered,
  questionLines,
  unfinishedReviewLines,
} from './terminal/notices';
import { Screen } from './terminal/screen';
import { stepsOf, storyOf, tell } from './terminal/story';

/** What a shell gives a command that Ctrl-C ended. A detached run has neither succeeded nor failed. */
const DETACHED = 130;
const RECALLED_MOMENTS = 12;
const ANSWER = /^\s*(\S+)\s*(.*)$/s;

export interface FollowOptions {
  /** Leaves stdout to the caller's JSON, and writes to stderr. */
  json: boolean;
  /** Shows each plan, and approves it without asking. */
  approvePlan?: boolean;
  /** The run has been going for a while, so only the end of its past is told. */
  joining?: boolean;
  /** The run cannot go on without this command, so leaving does not say how to come back. */
  attached?: boolean;
  /** Nobody is there to answer, so it returns at a question. */
  unattended?: boolean;
}

/** Shows a run and answers its questions, until it ends or the person detaches. Returns its last view. */
export function follow(septet: Septet, runId: string, options: FollowOptions): Promise<RunView> {
  return interruptibly((signal) => new Follower(septet, runId, options).follow(signal));
}

export function exitCodeOf(run: RunView): number {
  const { status } = run;
  if (!hasEnded(status)) return DETACHED;
  return isDone(status) && !(run.review && reviewFails(run)) ? 0 : 1;
}

/** Whoever paused a run is there to resume it. */
export function needsAnswer({ question }: RunView): boolean {
  return question !== undefined && question.kind !== 'paused';
}

class Follower {
  private readonly screen: Screen;
  private readonly told = new Set<string>();
  private keyboard?: Keyboard;
  private shownQuestion?: string;
  private queued?: string;
  private hostLost = false;
  /** Set while the person has the cursor, when nothing else may be printed. */
  private asking?: { withdraw: AbortController; finished: Promise<void> };

  constructor(
    private readonly septet: Septet,
    private readonly runId: string,
    private readonly options: FollowOptions,
  ) {
    this.screen = new Screen(options.json ? process.stderr : process.stdout);
  }

  async follow(signal: AbortSignal): Promise<RunView> {
    let run = await this.septet.status(this.runId);
    if (this.options.joining) this.join(run);
    const { unattended } = this.options;
    if (!unattended && process.stdin.isTTY && this.screen.stream.isTTY)
      this.keyboard = new Keyboard(this.screen.stream);
    try {
      for await (run of this.septet.watch(this.runId, { signal })) {
        await this.update(run);
        if (unattended && needsAnswer(run)) break;
      }
    } finally {
      await this.stopAsking();
      this.keyboard?.release();
      this.screen.hide();
    }
    this.close(run);
    return run;
  }

  private join(run: RunView): void {
    for (const { key } of storyOf(run).slice(0, -RECALLED_MOMENTS)) this.told.add(key);
    if (!this.screen.live && !hasEnded(run.status)) this.screen.print([...board(run, this.screen.look), '']);
  }

  private async update(run: RunView): Promise<void> {
    const { question } = run;
    const isNew = question?.id !== this.shownQuestion;
    if (this.asking && !isNew) return;
    await this.stopAsking();
    this.tellNews(run);
    this.shownQuestion = question?.id;
    if (question && isNew) await this.present(run, question);
    if (!this.asking) this.showBoard(run);
  }

  private tellNews(run: RunView): void {
    const moments = [...storyOf(run), ...(this.screen.live ? [] : stepsOf(run))];
    const news = moments.filter(({ key }) => !this.told.has(key));
    for (const { key } of news) this.told.add(key);
    const { look } = this.screen;
    this.screen.print(news.flatMap((moment) => tell(moment, look)));
    if (run.host.lost && !this.hostLost) this.say(lostHost(run));
    this.hostLost = run.host.lost;
    if (run.queued && run.queued !== this.queued) this.say(queuedFor(run));
    this.queued = run.queued;
  }

  private showBoard(run: RunView): void {
    const since = Date.now();
    this.screen.show((look, spinner) => ['', ...board(later(run, Date.now() - since), look, spinner)]);
  }

  private async present(run: RunView, question: Question): Promise<void> {
    const { look } = this.screen;
    this.screen.hide();
    this.screen.print(questionLines(question, look));
    rememberShown(run);
    if (question.kind === 'plan' && this.options.approvePlan) {
      await this.septet.approve(this.runId, { question: question.id });
    } else if (this.keyboard) {
      const withdraw = new AbortController();
      this.asking = { withdraw, finished: this.ask(this.keyboard, question, withdraw.signal) };
    } else {
      this.screen.print([...answerCommands(this.runId, question, look), '']);
    }
  }

  /** Only the name of a signal, typed in full, or the phrase of approval sends anything. */
  private async ask(keyboard: Keyboard, question: Question, withdrawn: AbortSignal): Promise<void> {
    const { look } = this.screen;
    const signals = offered(question);
    const typed = (signal: string): string => (signal === 'reply' ? 'reply TEXT' : signal);
    const rows = signals.map((signal): [string, string] => [typed(signal), question.actions[signal] ?? '']);
    rows.push(['Ctrl-C', this.options.attached ? 'stop' : 'decide later; the run waits']);
    this.screen.print(['', ...choices(rows, look), '']);
    for (;;) {
      const line = await keyboard.read(look.colours.yellow('› '), withdrawn);
      if (line === undefined) return;
      const [, word = '', text = ''] = ANSWER.exec(readApproval(line).kind === 'approved' ? 'approve' : line) ?? [];
      const signal = signals.find((name) => name === word.toLowerCase());
      if (!signal || (signal === 'reply' && !text) || (signal === 'resume' && text)) {
        this.say(`Nothing was sent. Type ${signals.map(typed).join(' or ')}.`);
        continue;
      }
      try {
        const receipt = await this.send(signal, { question: question.id, text });
        if (receipt.outcome === 'answered') return;
        this.tellNews(await this.septet.status(this.runId));
      } catch (error) {
        this.say(messageOf(error));
      }
    }
  }

  private send(signal: Receipt['signal'], { question, text }: { question: string; text: string }): Promise<Receipt> {
    if (signal === 'resume') return this.septet.resume(this.runId, { question });
    if (signal === 'reply') return this.septet.reply(this.runId, { question, text });
    return this.septet.approve(this.runId, { question, text: text || undefined });
  }

  private async stopAsking(): Promise<void> {
    this.asking?.withdraw.abort();
    await this.asking?.finished;
    this.asking = undefined;
  }

  private say(text: string): void {
    const { colours, width } = this.screen.look;
    this.screen.print(hang(colours.yellow('! '), printable(text), width));
  }

  private close(run: RunView): void {
    const { look } = this.screen;
    const { attached } = this.options;
    if (hasEnded(run.status))
      return this.screen.print(['', ...board(run, look), '', ...endingLines(run, look, attached)]);
    if (attached) return;
    if (this.options.unattended && needsAnswer(run)) return this.screen.print(unfinishedReviewLines(run, look));
    const state = run.question ? 'waits for your answer' : 'goes on';
    const next = choices(
      [
        [`septet watch ${run.runId}`, 'come back'],
        [`septet cancel ${run.runId}`, 'stop it'],
      ],
      look,
    );
    this.screen.print(['', ...hang('', `Detached. Run ${run.runId} ${state}.`, look.width), ...next]);
  }
}

/** A view comes only when something changes, so the board keeps its own clock running in between. */
function later(run: RunView, elapsed: number): RunView {
  const statuses = new Set(run.assignments.map(({ status }) => status));
  const waitsFor = run.question ? 'people' : statuses.has('waiting') ? 'providers' : 'work';
  const clock = statuses.has('working') ? 'work' : waitsFor;
  return { ...run, time: { ...run.time, [clock]: run.time[clock] + elapsed } };
}
