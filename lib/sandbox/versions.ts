// The versions of Node, Python, Rust, Java and Go that this machine has: the one on the PATH, and those of version managers.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { findProgram } from '../../infra/path-search';

export type Toolchain = 'node' | 'python' | 'rust' | 'java' | 'go';

export interface Installed {
  /** Such as 3.12.1, or for Rust also a channel, such as nightly-2025-01-01. */
  version: string;
  /** The folder that has its `bin`. */
  prefix: string;
}

const PROBE_LIFETIME_MS = 30_000;

const PROBES: Record<Toolchain, { command: [string, ...string[]]; version: RegExp; prefix: RegExp }> = {
  node: {
    command: ['node', '-p', 'process.version+"\\n"+process.execPath'],
    version: /^v(.*)/,
    prefix: /^(\/.*)\/bin\//m,
  },
  python: {
    command: ['python3', '-Ic', 'import platform, sys; print(platform.python_version()); print(sys.base_prefix)'],
    version: /^([\d.]+)/,
    prefix: /^(\/.*)/m,
  },
  rust: {
    command: ['sh', '-c', 'rustc --version && rustc --print sysroot'],
    version: /^rustc (\S+)/,
    prefix: /^(\/.*)/m,
  },
  go: { command: ['go', 'env', 'GOVERSION', 'GOROOT'], version: /^go(\S+)/, prefix: /^(\/.*)/m },
  java: {
    command: ['java', '-XshowSettings:properties', '-version'],
    version: /java\.version = (?:1\.(?=8))?([\d.]+)/,
    prefix: /java\.home = (.*)/,
  },
};

const probed = new Map<string, { until: number; found?: Installed }>();

/** What the PATH gives outside any repository, so that no pin of one has a say. */
export function defaultVersion(toolchain: Toolchain): Installed | undefined {
  const { command, version, prefix } = PROBES[toolchain];
  const [program, ...args] = command;
  const key = `${toolchain} ${findProgram(program)}`;
  if ((probed.get(key)?.until ?? 0) < Date.now()) {
    const { stdout, stderr } = spawnSync(program, args, { cwd: '/', encoding: 'utf8', timeout: 10_000 });
    const [number, folder] = [version, prefix].map((pattern) => pattern.exec(`${stdout}${stderr}`)?.[1]);
    const found = number && folder ? { version: number, prefix: folder } : undefined;
    probed.set(key, { until: found ? Date.now() + PROBE_LIFETIME_MS : 0, found });
  }
  return probed.get(key)!.found;
}

function storesOf(toolchain: Toolchain): string[] {
  const home = homedir();
  const under = (variable: string, usual: string, path: string): string =>
    join(process.env[variable] ?? join(home, usual), path);
  const shared = (...names: string[]): string[] =>
    names.flatMap((name) => [
      under('ASDF_DATA_DIR', '.asdf', `installs/${name}`),
      under('MISE_DATA_DIR', '.local/share/mise', `installs/${name}`),
    ]);
  return {
    node: [
      under('NVM_DIR', '.nvm', 'versions/node'),
      under('FNM_DIR', '.local/share/fnm', 'node-versions'),
      under('VOLTA_HOME', '.volta', 'tools/image/node'),
      ...shared('node', 'nodejs'),
    ],
    python: [
      under('PYENV_ROOT', '.pyenv', 'versions'),
      under('UV_PYTHON_INSTALL_DIR', '.local/share/uv/python', ''),
      ...shared('python'),
    ],
    rust: [under('RUSTUP_HOME', '.rustup', 'toolchains')],
    java: [under('SDKMAN_DIR', '.sdkman', 'candidates/java'), join(home, '.jdks'), '/usr/lib/jvm', ...shared('java')],
    // Go chooses its own version.
    go: [],
  }[toolchain];
}

const VERSION_IN_NAME: Record<Toolchain, RegExp> = {
  node: /^v?(\d+\.\d+\.\d+)$/,
  python: /^(?:cpython-)?(3\.\d+\.\d+)(-|$)/,
  rust: /^(.*?)-(x86_64|aarch64)-/,
  go: /^(\d[\d.]*)$/,
  java: /(?<![\d.])(?:1\.(?=8))?(\d+(\.\d+)*)/,
};

const COMPILER: Record<Toolchain, string> = { node: 'node', python: 'python3', rust: 'rustc', java: 'javac', go: 'go' };

/** Newest first. */
export function managedVersions(toolchain: Toolchain): Installed[] {
  const folders = storesOf(toolchain).flatMap((store) =>
    existsSync(store) ? readdirSync(store).map((name) => join(store, name)) : [],
  );
  return folders
    .flatMap((folder) => {
      const prefix = [folder, join(folder, 'installation')].find((each) =>
        existsSync(join(each, 'bin', COMPILER[toolchain])),
      );
      // Debian gives one JDK several names, of which only the real one has its version right.
      const version = prefix && VERSION_IN_NAME[toolchain].exec(basename(realpathSync(folder)))?.[1];
      return version ? [{ version, prefix }] : [];
    })
    .sort((a, b) => b.version.localeCompare(a.version, 'en', { numeric: true }));
}

/** A version manager's stand-in, which reads the repository's pin and fails where that is not installed. */
export function isShimmed(toolchain: Toolchain): boolean {
  return basename(dirname(findProgram(COMPILER[toolchain]) ?? '')) === 'shims';
}
