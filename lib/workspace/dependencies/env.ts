import { join } from 'node:path';
import type { GateCommands } from '../../../domain/gate/gate';
import { PACKAGES, toolsDir } from './installs';
import { pinnedEnv } from './toolchain-pins';

/** The variables of a developer's shell in this checkout: its environment entered, and its toolchains first. */
export function workspaceEnv(
  { dir, scratchDir }: { dir: string; scratchDir: string },
  { setup = '' }: GateCommands,
  supplied: Record<string, string>,
): Record<string, string> {
  const pinned = pinnedEnv(dir);
  const name = venvOf(setup);
  const venv = name && join(dir, name);
  const first = [
    venv && join(venv, 'bin'),
    join(toolsDir(scratchDir), 'bin'),
    join(scratchDir, PACKAGES, 'python', 'bin'),
    ...pinned.path,
  ]
    .filter(Boolean)
    .join(':');
  return {
    ...packageEnv(scratchDir),
    ...pinned.env,
    ...(venv && { VIRTUAL_ENV: venv }),
    ...supplied,
    SEPTET_PATH_FIRST: first,
    PATH: `${first}:${supplied.PATH ?? process.env.PATH}`,
  };
}

/** The Python environment that setup makes at the root. Any other folder of that name is a commit's own, and stays off the PATH. */
function venvOf(setup: string): string | undefined {
  const atRoot = setup.replace(/\(cd .*?\)(?= &&|$)/g, '');
  const [, named] = /(?:-m venv|virtualenv|uv venv) +(\.?\w[\w.-]*)/.exec(atRoot) ?? [];
  return (
    named ?? (/\b(uv (sync|venv)|(poetry|pdm|pipenv) (install|sync)|hatch env)\b/.test(atRoot) ? '.venv' : undefined)
  );
}

/** Points every package manager at folders of this workspace, so that none reads what another workspace wrote. */
function packageEnv(scratchDir: string): Record<string, string> {
  const kept = (name: string): string => join(scratchDir, PACKAGES, name);
  const downloads = (name: string): string => join(scratchDir, 'downloads', name);
  const mavenRepository = `-Dmaven.repo.local=${kept('maven')}`;
  return {
    npm_config_cache: downloads('npm'),
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
    PNPM_HOME: kept('pnpm'),
    COREPACK_HOME: kept('corepack'),
    COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
    YARN_CACHE_FOLDER: downloads('yarn'),
    YARN_GLOBAL_FOLDER: kept('yarn'),
    BUN_INSTALL_CACHE_DIR: downloads('bun'),
    PIP_CACHE_DIR: downloads('pip'),
    UV_CACHE_DIR: downloads('uv'),
    POETRY_CACHE_DIR: downloads('poetry'),
    // Their usual place for an environment is in the home, which ends with setup's sandbox.
    POETRY_VIRTUALENVS_IN_PROJECT: 'true',
    PIPENV_VENV_IN_PROJECT: '1',
    HATCH_ENV_TYPE_VIRTUAL_PATH: '.venv',
    PYTHONUSERBASE: kept('python'),
    // `uv run` would otherwise try to install again, where there is no network.
    UV_NO_SYNC: '1',
    GOMODCACHE: kept('go-modules'),
    GOCACHE: kept('go-build'),
    GOPATH: kept('go'),
    CARGO_HOME: kept('cargo'),
    BUNDLE_PATH: kept('ruby'),
    NUGET_PACKAGES: kept('nuget'),
    MIX_HOME: kept('mix'),
    GRADLE_USER_HOME: kept('gradle'),
    MAVEN_USER_HOME: kept('maven-wrapper'),
    // Maven's launcher splits its own variable at spaces. The JVM's takes quotes, but is announced on stderr.
    ...(/\s/.test(scratchDir) ? { JAVA_TOOL_OPTIONS: `"${mavenRepository}"` } : { MAVEN_OPTS: mavenRepository }),
  };
}
