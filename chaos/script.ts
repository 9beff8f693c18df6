// What the models do in every chaos run. Each edit and command leaves a line behind, so one that is repeated shows.
import { agentIn, showsFindings } from '../test/support/briefs';
import { type Asked, type Call, call, DEFAULTS, handOff, planOf, PROJECT, testFile, write } from '../test/support/team';

export interface Variant {
  amended: boolean;
  meeting: boolean;
}

/** With no package.json, since npm would take most of a run's time. */
export const FILES = { 'sum.js': PROJECT['sum.js'], 'sum.test.js': PROJECT['sum.test.js'], 'CHANGES.md': 'END\n' };
export const GATE = { test: 'node --test' };
export const AMENDMENT = 'Also say in CHANGES.md that totals are free.';
/** Only the commit that fails its test holds this. */
export const RED_CODE = 'sum - n';
/** The gate names this test when it is red. */
export const RED_TEST = 'total.test.js > part 1';
/** The job's own output, which only its recall brings. */
export const RECALL = /job has run +\d/;

const FIXED_CODE = 'sum + n, 0)';

export const taskOf = (run: number): string => `Add totals, in chaos run ${run}.`;

const edit = (path: string, from: string, to: string): Call =>
  call('edit_file', { path, old_text: from, new_text: to });
const addLine = (path: string, line: string): Call => edit(path, 'END', `${line}\nEND`);

/** Takes long enough for a fault to land in it, and tells the model how often it has been started. */
const counted = (name: string, work = 'sleep 0.3'): string =>
  `echo ran >> ${name}.log; ${work}; echo "${name} has run $(wc -l < ${name}.log) times"`;
const shell = (name: string, work?: string): Call => call('shell', { cmd: counted(name, work) });

export function executionsIn(text: string): { command: string; times: number }[] {
  return [...text.matchAll(/^(\w+) has run +(\d+) times$/gm)].map(([, command, times]) => ({ command, times: +times }));
}

/** After a restore, agents may do their work again while Code's checkout has gone on from it. Then the two conflict. */
function keepBothSides({ news }: Asked): Call[] {
  const cmd = `sed -i -E '/^([<=>|]{7})/d' $(grep -l '^<<<<<<<' *)`;
  return news.includes('<<<<<<<') ? [call('shell', { cmd })] : [];
}

export const AGENT_REPORT_STEP = 2;

function agentSteps(name: string): Call[][] {
  return [
    [write(`${name}.md`, 'END\n'), shell(name)],
    [addLine(`${name}.md`, `The ${name} half.`), shell(`${name}_again`)],
    [call('submit_report', { report: 'Written.', complete: true })],
  ];
}

function stepsOf(conversation: string, asked: Asked, { meeting }: Variant): Call[][] | undefined {
  switch (conversation) {
    case 'plan': {
      const decisions = [{ question: 'Where do totals go?', options: ['In total.js.', 'In sum.js.'] }];
      const first = meeting ? call('call_meeting', { decisions }) : call('read_file', { path: 'sum.js' });
      return [[first], [planOf()], [planOf(1, { design: `As amended: ${AMENDMENT}` })]];
    }
    case 'code':
      return [
        [
          write('total.js', `exports.total = (list) => list.reduce((sum, n) => ${RED_CODE});\n`),
          write('total.test.js', testFile('part 1', `require('./total').total([1, 2, 3]), 6`)),
          addLine('CHANGES.md', asked.brief.includes(AMENDMENT) ? 'Totals are free.' : 'Totals.'),
        ],
        [
          call('run_background_job', {
            cmd: counted('job', 'until [ -e release.log ]; do sleep 0.2; done'),
            recall: true,
          }),
          call('run_background_job', { cmd: 'sleep 3600' }),
          shell('first'),
        ],
        [addLine('CHANGES.md', 'A job.'), shell('release', 'sleep 0.5')],
        [
          call('delegate', {
            agents: ['left', 'right'].map((name) => ({ name, access: 'write', task: 'Write it up.' })),
          }),
        ],
        [...keepBothSides(asked), addLine('left.md', 'Merged.'), shell('merged')],
        [handOff(asked)],
        [edit('total.js', RED_CODE, 'sum + n'), addLine('CHANGES.md', 'Mended the red gate.'), shell('mended')],
        [handOff(asked, { message: 'Add, and do not subtract' })],
      ];
    case 'left':
    case 'right':
      return agentSteps(conversation);
    case 'break': {
      const command = `node -e "require('./total').total([])"`;
      const finding = {
        title: 'An empty list throws',
        severity: 'major',
        file: 'total.js',
        detail: 'Give 0.',
        command,
      };
      return [[shell('attack')], [call('submit_findings', { findings: [finding] })]];
    }
    case 'wrong-version': {
      const edits = [{ path: 'total.js', old_text: FIXED_CODE, new_text: 'sum * n, 0)' }];
      return [[call('submit_wrong_versions', { versions: [{ id: 'AC-1', what: 'It multiplies.', edits }] })]];
    }
    case 'fix':
      return [
        [edit('total.js', 'sum + n)', FIXED_CODE), addLine('CHANGES.md', 'Empty lists.'), shell('fixed')],
        [handOff(asked, { message: 'Total an empty list' })],
      ];
  }
}

/** Which run and which of its conversations a request belongs to. */
export function placeOf({ duty, brief, model }: Asked): { run: number; conversation: string } {
  const second = brief.includes(FIXED_CODE) ? '-again' : '';
  const names: Partial<Record<Asked['duty'], string>> = {
    opinion: `vote-${model}`,
    'plan-check': brief.includes(AMENDMENT) ? 'plan-check-again' : 'plan-check',
    code: showsFindings(brief) ? 'fix' : 'code',
    agent: agentIn(brief),
    break: `break${second}`,
    curate: `curate${second}`,
  };
  return { run: Number(/chaos run (\d+)/.exec(brief)?.[1]), conversation: names[duty] ?? duty };
}

export function replyTo(asked: Asked, variant: Variant): Call[] {
  const steps = stepsOf(placeOf(asked).conversation, asked, variant) ?? [[DEFAULTS[asked.duty](asked) as Call]];
  // Past the script's end, plain text runs the seat into a limit, which the run then asks about.
  return steps[asked.step] ?? [];
}

const moments = (conversation: string, steps: number): string[] =>
  Array.from({ length: steps }, (_, step) => `${conversation}.${step}`);

/** The requests that every run makes, as `conversation.step`. */
export const MOMENTS = [
  ...Object.entries({ plan: 2, code: 8, left: 3, right: 3, break: 2, fix: 2 }).flatMap(([name, n]) => moments(name, n)),
  ...['plan-check', 'curate', 'doubt', 'fix-plan', 'break-again', 'curate-again', 'validate', 'wrong-version'].map(
    (name) => `${name}.0`,
  ),
];
