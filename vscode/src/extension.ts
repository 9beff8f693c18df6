import * as vscode from 'vscode';
import type { ContinueOptions, StartedRun, StartOptions } from '../../client/types';
import { messageOf } from '../../domain/errors';
import type { Receipt } from '../../domain/questions/questions';
import { hasEnded, type RunSummary } from '../../domain/run/run-view';
import { isTheirs, type Caller } from '../../domain/serving/member';
import { type News, NewsDesk, withoutLinks } from './news';
import { Panel } from './panel';
import { Server } from './server';

const POLL_MS = 2000;
const DIFF_SCHEME = 'septet-diff';
/** Set in a folder where Septet has been used. Elsewhere, opening the editor starts no server. */
const USED_HERE = 'usedHere';

export function activate(context: vscode.ExtensionContext): void {
  const output = vscode.window.createOutputChannel('Septet');
  const server = new Server(() => {
    const settings = vscode.workspace.getConfiguration('septet');
    return {
      program: settings.get<string>('path') || 'septet',
      config: settings.get<string>('config'),
      folder: vscode.workspace.workspaceFolders?.[0]?.uri.fsPath,
      log: (line) => output.appendLine(line),
    };
  });
  const panel = new Panel(server);
  const desk = new NewsDesk(server);
  const status = vscode.window.createStatusBarItem('septet', vscode.StatusBarAlignment.Left);

  async function start(task: string | undefined, how: Pick<StartOptions, 'withChanges' | 'quick'> = {}): Promise<void> {
    const repo = task === undefined ? undefined : await chooseFolder();
    if (repo) await begin('runs', { task, repo, ...how });
  }

  async function reviewBranch(base: string | undefined): Promise<void> {
    const repo = base === undefined ? undefined : await chooseFolder();
    if (repo) await begin('reviews', { repo, base: base?.trim() || undefined, withChanges: true });
  }

  async function reviewPullRequest(url: string | undefined): Promise<void> {
    if (url?.trim()) await begin('reviews', { target: url.trim() });
  }

  async function followUp(given: string | undefined, { catchUp, quick }: ContinueOptions = {}): Promise<void> {
    const ended = (await ownRuns()).filter((run) => hasEnded(run.status));
    const runId = given ?? (await chooseRun(ended, 'Go on from which run?'));
    const text = runId && !catchUp ? await ask('What should the team do next?') : undefined;
    if (runId && (catchUp || text)) await begin(`runs/${runId}/continue`, { text, catchUp, quick });
  }

  /** The page has the form, where the branches can be read before anything is pushed. */
  async function showDelivered(given: string | undefined): Promise<void> {
    const delivered = (await ownRuns()).filter(({ status }) => status === 'delivered');
    const runId = given ?? (await chooseRun(delivered, 'Open a pull request for which run?'));
    if (runId) await panel.show(runId);
  }

  async function steer(given: string | undefined, signal: 'pause' | 'resume' | 'reply'): Promise<void> {
    const isHeld = ({ status }: RunSummary): boolean => status === 'paused' || status === 'parked';
    const live = (await ownRuns()).filter((run) => !hasEnded(run.status));
    const fitting = live.filter((run) => signal === 'reply' || isHeld(run) === (signal === 'resume'));
    const runId = given ?? (await chooseRun(fitting, 'Which run?'));
    const text = runId && signal === 'reply' ? await ask('What should Code or the Architect know?') : undefined;
    if (!runId || (signal === 'reply' && !text)) return;
    const { detail } = await server.request<Receipt>(`runs/${runId}/${signal}`, { text });
    void vscode.window.showInformationMessage(withoutLinks(detail));
  }

  async function begin(route: string, request: object): Promise<void> {
    const { runId, dirty } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: 'Starting a Septet run' },
      () => server.request<StartedRun>(route, request),
    );
    if (dirty) void vscode.window.showWarningMessage('The run does not see all of your uncommitted changes.');
    desk.follow(runId);
    await panel.show(runId);
  }

  async function showDiff(runId: string | undefined): Promise<void> {
    if (!runId) return;
    // The editor keeps a document for each address, and a run's diff grows.
    const uri = vscode.Uri.from({
      scheme: DIFF_SCHEME,
      authority: runId,
      path: `/${runId}.diff`,
      query: `${Date.now()}`,
    });
    await vscode.window.showTextDocument(uri);
  }

  async function tell({ kind, runId, message }: News): Promise<void> {
    const show = kind === 'failed' ? vscode.window.showErrorMessage : vscode.window.showInformationMessage;
    const choices = {
      question: ['Read and Answer'],
      reviewed: ['Open'],
      delivered: ['Show Diff', 'Open'],
      answered: ['Read the Answer'],
      failed: ['Open'],
    }[kind];
    const choice = await show(withoutLinks(message), ...choices);
    if (choice) await (choice === 'Show Diff' ? showDiff(runId) : panel.show(runId));
  }

  async function ownRuns(): Promise<RunSummary[]> {
    const [runs, me] = await Promise.all([server.request<RunSummary[]>('runs'), server.request<Caller>('me')]);
    return runs.filter((run) => isTheirs(run, me));
  }

  async function poll(): Promise<void> {
    const runs = server.isUp ? await ownRuns() : [];
    showStatus(status, runs);
    for (const news of await desk.check(runs)) tell(news).catch(complain);
  }

  const commands: Record<string, (runId?: string) => Promise<void>> = {
    start: async () => start(await ask('What should the team build?')),
    startWithChanges: async () => start(await ask('What should the team build?'), { withChanges: true }),
    startQuick: async () => start(await ask('What small change should be made?'), { quick: true }),
    review: async () => reviewBranch(await ask('Compare with which branch? Leave it empty for the main one.')),
    reviewPullRequest: async () => reviewPullRequest(await ask("The pull request's URL")),
    continue: (runId) => followUp(runId),
    continueQuick: (runId) => followUp(runId, { quick: true }),
    catchUp: (runId) => followUp(runId, { catchUp: true }),
    pullRequest: (runId) => showDelivered(runId),
    note: (runId) => steer(runId, 'reply'),
    pause: (runId) => steer(runId, 'pause'),
    resume: (runId) => steer(runId, 'resume'),
    startFromEditor: () => start(textInEditor()),
    open: (runId) => panel.show(runId),
    diff: async () => showDiff(await chooseRun(await server.request('runs'), 'Show the diff of which run?')),
  };

  let stopped = false;
  async function keepPolling(): Promise<void> {
    await poll().catch((error: unknown) => output.appendLine(messageOf(error)));
    if (!stopped) setTimeout(keepPolling, POLL_MS);
  }

  context.subscriptions.push(
    output,
    server,
    panel,
    status,
    { dispose: () => (stopped = true) },
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('septet') && server.dispose()),
    vscode.workspace.registerTextDocumentContentProvider(DIFF_SCHEME, {
      provideTextDocumentContent: async (uri) =>
        (await server.request<{ diff: string }>(`runs/${uri.authority}/diff`)).diff || 'No changes yet.',
    }),
    ...Object.entries(commands).map(([name, command]) =>
      vscode.commands.registerCommand(`septet.${name}`, async (runId?: string) => {
        await command(runId).catch(complain);
        if (server.isUp) await context.workspaceState.update(USED_HERE, true);
      }),
    ),
  );
  if (context.workspaceState.get(USED_HERE)) server.url().catch(complain);
  void keepPolling();
}

function showStatus(item: vscode.StatusBarItem, runs: RunSummary[]): void {
  const live = runs.filter((run) => !hasEnded(run.status));
  const asking = live.filter((run) => run.status === 'waiting' || run.status === 'parked');
  const first = asking[0] ?? live[0];
  if (asking.length) item.text = `$(bell-dot) Septet: ${asking.length} waiting for you`;
  else if (first && live.every((run) => run.status === 'paused')) item.text = '$(debug-pause) Septet: paused';
  else if (first) item.text = `$(sync~spin) Septet: ${live.length > 1 ? `${live.length} running` : first.phase}`;
  else item.text = '$(organization) Septet';
  item.name = 'Septet';
  item.tooltip = live.map((run) => `${run.title}: ${run.status}`).join('\n') || 'Open the Septet workspace';
  item.backgroundColor = asking.length ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  item.command = { command: 'septet.open', title: 'Open', arguments: first ? [first.runId] : [] };
  item.show();
}

async function ask(title: string): Promise<string | undefined> {
  return vscode.window.showInputBox({ title, ignoreFocusOut: true });
}

function textInEditor(): string {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error('Open the file that holds the task, or use Septet: Start a Run.');
  return editor.document.getText(editor.selection.isEmpty ? undefined : editor.selection);
}

async function chooseFolder(): Promise<string | undefined> {
  const [first, second] = vscode.workspace.workspaceFolders ?? [];
  if (!first) throw new Error('Open the folder of a git repository first.');
  return (second ? await vscode.window.showWorkspaceFolderPick() : first)?.uri.fsPath;
}

async function chooseRun(runs: RunSummary[], title: string): Promise<string | undefined> {
  if (!runs.length) throw new Error('There is no such run yet. Use Septet: Start a Run.');
  const items = runs.map(({ runId, title, status }) => ({ runId, label: title, description: `${runId}, ${status}` }));
  return (await vscode.window.showQuickPick(items, { title }))?.runId;
}

function complain(error: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
}
