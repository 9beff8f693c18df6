import { DurationText, toMilliseconds } from '../../../domain/text/duration';
import { quote } from '../../../domain/text/shell';
import { MAX_TIMEOUT_SECONDS } from '../shell-tools';
import type { Fields } from './json';
import { isBlank, words } from './keys';
import type { Habits } from './types';
import { asBoolean, asNumber, readValue } from './values';

const COMMAND = { cmd: words('command command_line script shell_command'), args: words('argv arguments') };
const FOLDER = { cwd: words('workdir working_dir working_directory directory dir dir_path') };
const TIMEOUT = {
  timeout: words('timeout_seconds timeout_secs timeout_sec timeout_s seconds'),
  timeout_ms: words('timeout_millis timeout_milliseconds'),
};
const BACKGROUND = { background: words('run_in_background is_background') };
const JOB = { job_id: words('id job task_id bash_id shell_id') };
const EXCERPT = { pattern: words('filter regex grep'), tail: words('tail_lines last_lines') };
/** Output is cut and there is no terminal in any case, and no call can ask its way out of the sandbox. */
const ABOUT_RUNNING = words(`
  max_output_tokens max_output_length yield_time_ms login tty sandbox_permissions with_escalated_permissions`);
const OPERATORS = words('| || && > >> < 2>&1');

export const COMMAND_HABITS: Record<string, Habits> = {
  shell: {
    names: words(`
      bash sh exec run terminal shell_command exec_command execute_command execute_bash run_command run_shell_command
      run_terminal_cmd run_terminal_command run_in_terminal local_shell container.exec`),
    keys: { ...COMMAND, ...FOLDER, ...TIMEOUT, ...BACKGROUND },
    harmless: ABOUT_RUNNING,
    // Where these habits come from, a timeout does not end a command that runs in the background.
    handOver: ({ background, timeout, timeout_ms, ...args }) =>
      asBoolean(background) === true ? { name: 'run_background_job', args } : undefined,
    rewrite: (args) => inSeconds(asOneCommand(without(args, 'background', false))),
  },
  // It has the gate's time, which is more than models ask for.
  install: { keys: COMMAND, harmless: [...ABOUT_RUNNING, 'timeout', 'timeout_ms'], rewrite: asOneCommand },
  run_gate: {},
  read_gate_log: { keys: EXCERPT },
  read_output: { keys: { id: words('output_id job_id'), ...EXCERPT } },
  run_background_job: {
    names: words('start_background_job run_background run_in_background'),
    keys: { ...COMMAND, ...FOLDER, ...BACKGROUND },
    harmless: [...ABOUT_RUNNING, 'name'],
    rewrite: ({ recall, ...args }) => ({
      ...asOneCommand(without(args, 'background', true)),
      recall: asBoolean(recall) || undefined,
    }),
  },
  list_background_jobs: { names: words('list_jobs list_background_job') },
  view_background_job: { names: words('view_job bash_output'), keys: { ...JOB, ...EXCERPT } },
  stop_background_job: { names: words('stop_job kill_background_job kill_shell kill_bash task_stop'), keys: JOB },
  wait_background_job: {
    names: words('wait_job wait_for_background_job'),
    keys: { ...JOB, ...TIMEOUT, pattern: words('regex') },
    rewrite: ({ port, ...args }) => ({
      ...inSeconds(args),
      port: typeof port === 'string' && /^(\$?PORT|\$\{PORT\})$/.test(port.trim()) ? '$PORT' : port,
    }),
  },
};

/** Drops a switch that asks for what happens anyway. */
function without(args: Fields, key: string, usual: boolean): Fields {
  return asBoolean(args[key]) === usual ? { ...args, [key]: undefined } : args;
}

/** A command as a program and its arguments. */
function asOneCommand(given: Fields): Fields {
  const { cmd, args, ...rest } = given;
  // `[ "$x" ]` is a command, and JSON too.
  const list = (value: unknown): unknown =>
    typeof value === 'string' && /^\[\s/.test(value) ? value : readValue(value, { type: 'array' });
  if (typeof list(cmd) === 'string' && isBlank(args)) return { ...rest, cmd };
  if (!isBlank(args) && !Array.isArray(list(args))) return given;
  const parts = [list(cmd), list(args)].filter((part) => !isBlank(part)).flat();
  if (parts.length === 0 || !parts.every((part) => typeof part === 'string')) return given;

  const [program = '', option = '', script] = parts;
  if (parts.length === 1) return { ...rest, cmd: program };
  // A login shell would put the system's PATH before the workspace's toolchains.
  if (parts.length === 3 && /^(.*\/)?(ba|z)?sh$/.test(program) && /^-l?c$/.test(option))
    return { ...rest, cmd: script };
  // Several commands, or a pipeline cut into words? Neither is what such a list means elsewhere.
  if (/\s/.test(program) || parts.some((part) => OPERATORS.includes(part))) return given;
  return { ...rest, cmd: parts.map((part) => (/^[\w./:@%+-]+$/.test(part) ? part : quote(part))).join(' ') };
}

function inSeconds(given: Fields): Fields {
  const { timeout, timeout_ms, ...rest } = given;
  const [amount, milliseconds] = [asNumber(timeout), asNumber(timeout_ms)];
  if (milliseconds)
    return typeof milliseconds === 'number' && !amount ? { ...rest, timeout: milliseconds / 1000 } : given;
  const duration = DurationText.safeParse(typeof amount === 'string' && amount.replace(/(?<=\d ?[sm])(ec|in)\w*$/, ''));
  if (duration.success) return { ...rest, timeout: toMilliseconds(duration.data) / 1000 };
  // Too many for seconds, and round: 5000 and 120000 are milliseconds, but 7200 is two hours, which is refused.
  const isMilliseconds = typeof amount === 'number' && amount > MAX_TIMEOUT_SECONDS && amount % 500 === 0;
  return { ...rest, timeout: isMilliseconds ? amount / 1000 : amount };
}
