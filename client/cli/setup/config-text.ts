import { stringify } from 'yaml';
import type { Config } from '../../../domain/config';
import type { GateCommands } from '../../../domain/gate/gate';
import { WEAKER_LEVELS } from '../../../domain/models/team';
import { oneLine } from '../../wording';

export interface DetectedGate {
  repo: string;
  commands: GateCommands;
}

const flow = (value: unknown): string => stringify(value, { collectionStyle: 'flow', lineWidth: 0 }).trim();

/** The file that `septet init` writes. It serves every repository, so a detected gate is only a comment. */
export function configText(config: Config, gate?: DetectedGate): string {
  const models = Object.entries(config.models).map(([name, { provider, model, standby }]) => {
    const standbys = standby.length > 0 ? `, standby: [${standby.join(', ')}]` : '';
    return `  ${name}: { provider: ${provider}, model: ${model}${standbys} }`;
  });
  const detected = gate?.commands.test
    ? [
        `# In ${oneLine(gate.repo)} it is:`,
        '# gate:',
        ...Object.entries(gate.commands).map(([key, value]) => `#   ${key}: ${flow(value)}`),
      ]
    : [];
  return [
    "# Septet's configuration. Keys stay in the environment. docs/configuration.md lists every setting.",
    '',
    '# A * stands for the newest version. Write a whole id to stay with one.',
    '# A standby takes over while a model is down, busy or refusing.',
    'models:',
    ...models,
    '',
    'seats:',
    ...Object.entries(config.seats).map(([seat, name]) => `  ${seat}: ${name}`),
    '',
    '# lab: a seat never judges what its lab produced. This needs three labs.',
    ...Object.entries(WEAKER_LEVELS).map(([level, meaning]) => `# ${level}: ${meaning}.`),
    `independence: ${config.independence}`,
    '',
    '# At a limit, a run asks you and waits.',
    'limits:',
    `  usd: ${config.limits.usd}`,
    '',
    '# Runs when a question opens and when a run ends.',
    '# notify: notify-send Septet "$SEPTET_MESSAGE"',
    '',
    '# The gate is detected for each repository. To change one, commit a septet.yaml there; a gate here applies to all.',
    ...detected.map((line) => line.replaceAll('\n', '\n# ')),
    '',
  ].join('\n');
}
