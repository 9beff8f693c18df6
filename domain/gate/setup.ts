// `setup` has the network and the operator's `setupEnv`. Before a person has approved anything, a model may choose
// among ways to install what the repository itself declares, and may not choose code to run there.

const NAME = String.raw`\w[\w.,-]*`;
/** Within the checkout: no part is `..`. */
const PATH = String.raw`(?!\S*\.\.)[\w.][\w./-]*`;
const LOCAL_PROJECT = String.raw`(?!\S*\.\.)\.(?:/[\w./-]*)?(?:\[${NAME}\])?`;
const PYTHON = String.raw`(?:python(?:3(?:\.\d+)?)?|${PATH}/bin/python3?)`;
const PIP = `(?:${PYTHON} -m pip|${PATH}/bin/pip3?|uv pip) install`;
const QUIET = '-q|--quiet';

const quotable = (pattern: string): string => `(?:${pattern}|'${pattern}'|"${pattern}")`;
const command = (start: string, ...options: string[]): RegExp =>
  new RegExp(`^(?:${start})(?: (?:${[QUIET, ...options].join('|')}))*$`);

const DECLARED = [
  new RegExp(`^cd ${PATH}$`),
  command(
    'npm ci|(?:npm|pnpm|yarn|bun) install',
    '--(?:no-save|no-audit|no-fund|(?:no-)?frozen-lockfile|immutable|legacy-peer-deps|ignore-(?:scripts|engines))',
    '--(?:force|workspaces|include-workspace-root|include=(?:dev|optional|peer))',
    `--(?:prefix|dir|cwd)[ =]${PATH}`,
  ),
  command(`${PYTHON} -m venv ${PATH}|uv venv(?: ${PATH})?`),
  command(PIP, `-r ${PATH}`, `(?:-e )?${quotable(LOCAL_PROJECT)}`, `--group ${NAME}`, '-U|--upgrade', 'pip|pytest'),
  command(
    'uv sync|(?:poetry|pdm) install|pipenv (?:install|sync)',
    '--(?:locked|frozen|dev|all-(?:extras|groups|packages)|no-root|no-interaction)',
    `(?:--(?:extras?|group|with|without)|-[EG])[ =]${NAME}`,
  ),
  command('go mod download|cargo fetch|(?:bundle|composer) install|dotnet restore|mix deps\\.get', '--locked'),
  command('(?:mvn|\\./mvnw)(?: -B)? dependency:(?:go-offline|resolve)', '-B'),
];

/** Installing a wheel runs none of its code, but the next Python to start may. So this is plain only as the last step. */
const WHEELS = command(`${PIP} --only-binary[ =]:all:`, quotable(String.raw`\w[\w.-]*(?:\[${NAME}\])?(?:==[\w.]+)?`));

/** The steps of `setup` that only a person can allow. Those of the `known` setups have had the network already. */
export function stepsNeedingLeave(setup: string | undefined, known: (string | undefined)[]): string[] {
  if (!setup || known.includes(setup)) return [];
  // A piece of a longer construct could mean something else beside other pieces.
  const knownSteps = known.flatMap((each) => (each ? stepsOf(each).filter(standsAlone) : []));
  const steps = stepsOf(setup);
  const isPlain = (step: string, at: number): boolean =>
    knownSteps.includes(step) ||
    DECLARED.some((pattern) => pattern.test(step)) ||
    (at === steps.length - 1 && WHEELS.test(step));
  return steps.filter((step, at) => !isPlain(step, at));
}

/** Without the brackets of `(cd web && npm ci)`. */
function stepsOf(setup: string): string[] {
  return setup.split(' && ').map((step) => step.trim().replace(/^\((?=cd )|\)$/g, ''));
}

function standsAlone(step: string): boolean {
  return !/['"`\\]|<</.test(step.replace(/'[^']*'|"[^"\\`]*"/g, ''));
}
