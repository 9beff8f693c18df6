import type { Config } from '../../../domain/config';
import { messageOf } from '../../../domain/errors';
import { formTeam } from '../../../domain/models/team';
import { loadConfig } from '../../../infra/config';
import { Home } from '../../../infra/home';
import type { Septet } from '../../septet';
import { count, printable } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { type Look, lookOf, print, printJson, progress } from '../output';
import { type Check, runChecks } from '../setup/checks';
import { checkVersions, readLists } from '../setup/model-check';
import { teamTable } from '../setup/team-table';
import { hang, pad, widthOf } from '../terminal/layout';

export async function run(call: Invocation): Promise<number> {
  if (process.env.SEPTET_URL) return withSeptet(call, (septet) => checkServer(septet, call));
  const stack = { home: new Home(), env: process.env, progress };
  const load = (): Config => loadConfig({ ...stack, file: call.config });
  const listings = await readLists(load(), stack.env, stack.home);
  // A list that has just been read may name newer models.
  const config = load();
  const checks = [...(await runChecks({ ...stack, config })), checkVersions(config, listings)];
  const seated = !checks.some(
    ({ name, status }) => status === 'failed' && (name === 'keys' || name === 'independence'),
  );
  const team = seated ? formTeam(config, stack.env) : undefined;
  if (call.options.live) {
    progress(`Talking to ${count(Object.keys(config.models).length, 'model')}`);
    const { checkModels } = await import('../setup/live-check');
    checks.push(...(await checkModels({ ...stack, config }, team)));
  }
  const failures = checks.filter(({ status }) => status === 'failed');

  if (call.json) printJson({ ok: failures.length === 0, checks, seats: team?.seats });
  else {
    const look = lookOf();
    const [heading, ...seats] = team ? teamTable(team, config) : [];
    print([
      ...checkLines(checks, look),
      ...(heading ? ['', look.colours.bold(heading), ...seats] : []),
      '',
      failures.length === 0 ? 'Ready for septet run.' : `${count(failures.length, 'check')} failed.`,
    ]);
  }
  return failures.length === 0 ? 0 : 1;
}

/** A client of a shared server needs nothing else. */
async function checkServer(septet: Septet, { json }: Invocation): Promise<number> {
  const finding = await septet.me().then(
    ({ name, admin, repos = [] }): Omit<Check, 'name'> => ({
      status: 'ok',
      detail: `You are ${name}, ${admin ? 'an admin' : 'a member'}. It works on ${repos.join(', ')}.`,
    }),
    (error: unknown): Omit<Check, 'name'> => ({ status: 'failed', detail: messageOf(error) }),
  );
  const [checks, ok] = [[{ name: 'server', ...finding }], finding.status === 'ok'];
  if (json) printJson({ ok, checks });
  else print(checkLines(checks, lookOf()));
  return ok ? 0 : 1;
}

function checkLines(checks: Check[], { colours, width }: Look): string[] {
  const colourOf = { ok: colours.green, warning: colours.yellow, failed: colours.red };
  const nameWidth = Math.max(...checks.map(({ name }) => widthOf(name)));
  return checks.flatMap(({ name, status, detail }) => {
    const lead = `${colourOf[status](pad(status, 'warning'.length))}  ${pad(printable(name), nameWidth)}  `;
    const lines = printable(detail).trim().split('\n');
    return lines.flatMap((line, index) => hang(index === 0 ? lead : ' '.repeat(widthOf(lead)), line, width));
  });
}
