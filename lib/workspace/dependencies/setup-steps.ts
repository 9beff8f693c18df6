import { INSTALLERS, type Installer } from './installs';

/** The part of `setup` that is cached. With no installers it is an unknown command, which may depend on any file. */
export interface Install {
  command: string;
  installers: Installer[];
}

/** `npm ci && npx prisma generate` installs from the cache, and generates in every workspace. */
export function splitSetup(setup: string): { install: Install; rest: string[] } {
  const steps = stepsOf(setup);
  const installers = steps.map(installersOf);
  const known = installers.includes(undefined) ? installers.indexOf(undefined) : steps.length;
  if (known === 0 || /\|\||[;\n]/.test(setup.replace(/'[^']*'/g, '')))
    return { install: { command: setup, installers: [] }, rest: [] };
  const install = {
    command: steps.slice(0, known).join(' && '),
    installers: installers.slice(0, known).flatMap((each) => each ?? []),
  };
  return { install, rest: steps.slice(known) };
}

/** Splits at each `&&` that is neither quoted nor in brackets. */
function stepsOf(command: string): string[] {
  return (command.match(/(?:'[^']*'|\((?:'[^']*'|[^')])*\)|(?! && )[^])+(?: && )?/g) ?? []).map((step) =>
    step.replace(/ && $/, '').trim(),
  );
}

/** A step in brackets installs a project below the root. */
function installersOf(step: string): Installer[] | undefined {
  const commands = /^\(cd .*\)$/.test(step) ? stepsOf(step.slice(1, -1)).slice(1) : [step];
  const installers = commands.map((each) => INSTALLERS.find(({ command }) => command.test(each)));
  return installers.every((each) => !!each) ? installers : undefined;
}
