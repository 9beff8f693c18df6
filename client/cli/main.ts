#!/usr/bin/env node
// Loads nothing but commander until a command is chosen, so that --help is instant.
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { messageOf } from '../../domain/errors';
import { printable } from '../wording';
import type { Invocation } from './invocation';

const manifest = readFileSync(require.resolve('septet/package.json'), 'utf8');
const { version } = JSON.parse(manifest) as { version: string };

const program = new Command('septet')
  .description('Turns a task and a git repository into a reviewed, tested branch.')
  .version(version)
  .configureOutput({ outputError: (message, write) => write(`septet: ${printable(withAdvice(message))}`) })
  .exitOverride();

function withAdvice(message: string): string {
  const cause = message.replace(/^error: /, '');
  if (cause.startsWith('too many arguments')) return `${cause}Put text of several words in quotes.\n`;
  if (/^unknown option '[^']*\s/.test(cause)) return `${cause}Put -- before text that starts with a dash.\n`;
  return `${cause}See septet --help, or septet COMMAND --help.\n`;
}

function command(usage: string, description: string): Command {
  const declared = program
    .command(usage)
    .description(description)
    .option('--config <file>', 'the configuration file (default: config.yaml in SEPTET_HOME)')
    .option('--json', 'print only JSON on stdout');
  return declared.action(async () => {
    // Other users can read a command line, and it may hold a task.
    process.title = `septet ${declared.name()}`;
    const { config, json = false, ...options } = declared.opts<{ config?: string; json?: boolean }>();
    const { run } = (await import(`./commands/${declared.name()}`)) as { run(call: Invocation): Promise<number> };
    process.exitCode = await run({ args: declared.args, options, config, json });
  });
}

const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

command('demo', 'run the example project with scripted models; needs no key')
  .option('--yes', 'approve the plan without asking')
  .option('--dir <folder>', 'where to create the example repository');
command('init', 'write a configuration from the provider keys in the environment')
  .option('--independence <level>', 'lab, or for fewer than three labs the weaker model or seat')
  .option('--force', 'replace the file if it exists, and keep a copy of it');
command('doctor', 'check git, the servers, the sandbox, keys and independence').option(
  '--live',
  'also hold a short conversation with every model',
);
command('run [task]', 'start a run')
  .option('--quick', 'for a small task: no plan, and one judge')
  .option('--file <file>', 'read the task from a file')
  .option('--attach <image>', 'an image that belongs to the task; may be repeated', repeatable)
  .option('--repo <folder>', 'the repository (default: the current folder)')
  .option('--from <ref>', 'the commit to start from (default: HEAD)')
  .option('--with-changes', 'start from the checkout as it is, with uncommitted and untracked files')
  .option('--detach', 'return once the run has started')
  .option('--approve-plan', 'approve the plan in advance');
command('review [target]', 'judge a branch (default: HEAD) or the URL of a pull request, and change nothing')
  .option('--base <ref>', 'what to compare the branch with (default: origin/HEAD, main or master)')
  .option('--repo <folder>', 'the repository (default: the current folder)')
  .option('--with-changes', 'review the checkout as it is, with uncommitted and untracked files')
  .option('--description <text>', 'what the change is meant to do')
  .option('--author-lab <lab>', 'a lab that wrote the change, and must not judge it; may be repeated', repeatable)
  .option('--excuse <glob>', 'tests that it may change or remove, by name, file or glob; may be repeated', repeatable)
  .option('--post', 'post the result on the pull request, as one review')
  .option('--detach', 'return once the run has started');
command('continue [run] [text]', 'go on from an ended run, on its branch')
  .option('--attach <image>', 'an image that belongs to the text; may be repeated', repeatable)
  .option('--quick', 'for a small task: no plan, and one judge')
  .option('--catch-up [ref]', 'merge this first (default: the branch that the run started from)')
  .option('--from <ref>', "the commit to go on from (default: the run's branch)")
  .option('--detach', 'return once the run has started')
  .option('--approve-plan', 'approve the plan in advance');
command('list', 'list runs')
  .option('--all', 'also the ended runs beyond the latest 100')
  .option('--status <names>', 'only runs with one of these, such as waiting,parked')
  .option('--owner <name>', "only this person's runs")
  .option('--mine', 'only your own runs')
  .option('--repo <text>', 'only runs with this in the folder or URL of their repository')
  .option('--since <time>', 'only runs started within this time, such as 7d, or from this date on')
  .option('--sum', 'in place of the runs, what they cost for each owner');
command('status [run]', 'show where a run stands');
command('watch [run]', 'follow a run and answer its questions');
command('plan [run]', 'show the plan');
command('diff [run]', 'show the changes so far');
command('logs [run]', "show the seats' transcripts and job output")
  .option('--seat <name>', 'only this seat, or this assignment, such as code or s1.r2.breaker')
  .option('--jobs', 'the output of commands and jobs, in place of transcripts')
  .option('--full', 'do not shorten long messages')
  .option('-f, --follow', 'keep printing until the run ends');
command('report [run]', 'print what was asked, built, tested and left open');
command('pr [run]', 'push a delivered run and open a pull request, or update it')
  .option('--draft', 'open it as a draft')
  .option('--follow', 'answer its comments, mend its checks and resolve conflicts, until it is merged or closed')
  .option('--base <branch>', 'the branch to merge into (default: the one that the run started from)')
  .option('--branch <name>', 'the name to push under (default: one made of the title)');
command('approve <run> [text]', 'approve the open question').option('--question <id>', 'the question that you read');
command('reply <run> <text>', 'amend the plan, answer a question or send a note')
  .option('--attach <image>', 'an image that belongs to the text; may be repeated', repeatable)
  .option('--question <id>', 'the question that you read');
command('pause [run]', 'hold a run at its next step');
command('resume [run]', 'carry on with a paused or parked run');
command('cancel <run>', 'stop a run and keep its work on a branch');
command('rm <run>', 'forget an ended run: its record, transcripts and files; its branch stays');
command('up', 'start Temporal, Postgres and a worker, and print their addresses');
command('down', 'stop what up started');
command('worker', 'run a worker in the foreground');
command('web', 'open the browser workspace').option('--port <n>', 'the port (default: a free one)');
command('serve', 'offer the workspace and its API to a team')
  .option('--port <n>', 'the port', '8080')
  .option('--host <address>', 'the address to listen on (default: 127.0.0.1)');
command('people [action] [name]', 'list those who may use septet serve; add NAME makes a token, revoke NAME ends it')
  .option('--email <address>', 'for their commits, and for a proxy that signs people in')
  .option('--admin', "they may answer anybody's runs, and make tokens")
  .option('--no-admin', 'take that away');
command('migrate', "bring a shared database's schema up to date");
command('gc', 'free the workspaces and logs of ended runs').option('--cache', 'also the installed dependencies');
command('gate', 'run the gate alone, on HEAD')
  .option('--repo <folder>', 'the repository (default: the current folder)')
  .option('--base <ref>', 'protect the tests that pass on this commit')
  .option('--excuse <glob>', 'excuse tests by name, file or glob; repeatable', repeatable);
command('gateway', 'serve the configured models as an OpenAI-compatible endpoint')
  .requiredOption('--port <n>', 'the port')
  .option('--host <address>', 'the address to listen on', '127.0.0.1');
command('mcp', 'serve the background job tools over MCP stdio, in the current folder');
command('eval <path>', 'score the configuration on a folder of tasks with hidden tests, or a file of commits to review')
  .option('--only <name>', 'only this task; may be repeated', repeatable)
  .option('--labels <file>', 'says which confirmed findings are real');

// A reader that has seen enough, such as head, is no error, and must not cut a command's clean-up short.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE' && error.code !== 'EIO') throw error;
  });
}

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
    return;
  }
  console.error(`septet: ${printable(messageOf(error))}`);
  process.exitCode = 2;
});
