import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';

import { commandToolsets, type Config, type Env } from '../../domain/config';
import { words } from '../../domain/text/text';
import { expandEnv } from '../../domain/variables';
import { LOCATIONS } from './environment';
import { searchPath } from '../../infra/path-search';

/** Version managers and what they installed. None of these holds a credential. */
const IN_HOME = words(`
  .nvm .volta .fnm .bun/bin .deno/bin .pyenv .rbenv .rustup .cargo/bin .asdf .sdkman .jdks sdk go/bin .nix-profile
  .local/share/fnm .local/share/mise .local/share/pnpm .local/share/pipx/venvs .local/pipx/venvs
  .local/share/uv/python .local/share/uv/tools .local/share/pypoetry/venv .cache/ms-playwright`);

/** What a program in PREFIX/bin may need of its PREFIX. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'share', 'ssl', 'pyvenv.cfg'];

/** The paths that commands with this environment need in order to run the person's toolchains. Some may not exist. */
export function toolchainPaths(env: Record<string, string>, otherPaths: string[] = []): string[] {
  const home = homedir();
  const programs = [
    ...[env.PATH, ...otherPaths].flatMap((path) => searchPath(path)),
    dirname(realpathSync(process.execPath)),
  ];
  const prefixes = programs
    .filter((folder) => basename(folder) === 'bin')
    .map((folder) => dirname(folder))
    .filter((prefix) => prefix !== home);
  return [
    ...IN_HOME.map((path) => join(home, path)),
    ...LOCATIONS.flatMap((name) => searchPath(env[name])),
    ...programs,
    ...prefixes.flatMap((prefix) => BESIDE_BIN.map((name) => join(prefix, name))),
    // ~/.local/share is where programs keep the person's data, keyrings included.
  ].filter((path) => path !== join(home, '.local/share'));
}

/** The values of PATH that the operator's toolsets give their commands. */
export function toolsetPaths(config: Config, env: Env): string[] {
  return commandToolsets(config).flatMap((toolset) => expandEnv(toolset.env, config, env).PATH ?? []);
}
