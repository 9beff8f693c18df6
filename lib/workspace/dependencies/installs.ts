// What Septet knows of package managers: where they keep things, and which files decide what they install.
import { join } from 'node:path';

/** Under a workspace's scratch folder: what builds need besides the checkout, and so what is cached with it. */
export const PACKAGES = 'packages';

/** Where package managers go that the machine lacks. Its `bin` is on the PATH. */
export function toolsDir(scratchDir: string): string {
  return join(scratchDir, PACKAGES, 'tools');
}

export interface Installer {
  /** The commands whose outcome depends on `inputs` alone. */
  command: RegExp;
  inputs: RegExp;
  /** What they add to a checkout. */
  outputs?: RegExp;
  /** What they compile from the source on the way, which must not pass for the gate's own build. */
  byProducts?: RegExp;
}

const FLAGS = String.raw`( +--?[\w=:.,-]+)*`;

export const NODE: Installer = {
  command: new RegExp(`^(npm (ci|install|i)|(pnpm|bun) (install|i)|yarn( install)?)${FLAGS}$`),
  inputs:
    /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?|bunfig\.toml|\.(npmrc|yarnrc.*|pnpmfile.*)|(\.yarn|patches)\/.*|.*\.(prisma|tgz))$/,
  outputs: /(^|\/)(node_modules\/|\.yarn\/.*|\.pnp\..*|package-lock\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?)$/,
};

export const GO: Installer = { command: /^go mod download( all)?$/, inputs: /(^|\/)go\.(mod|sum|work|work\.sum)$/ };

export const CARGO: Installer = {
  command: new RegExp(`^cargo fetch${FLAGS}$`),
  inputs: /(^|\/)(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo\/.*)$/,
  outputs: /(^|\/)Cargo\.lock$/,
};

const GRADLE: Installer = {
  command: new RegExp(`^(gradle|\\./gradlew)${FLAGS} testClasses$`),
  inputs: /\.gradle(\.kts)?$|(^|\/)(gradle\.properties|gradlew|.*\.lockfile|(gradle|buildSrc|build-logic)\/.*)$/,
  byProducts: /(^|\/)(build|\.gradle|\.kotlin)\/$/,
};

const PYTHON_COMMANDS = [
  String.raw`python3? -m venv \.?venv|uv venv`,
  String.raw`(uv sync|(poetry|pdm|pipenv) (install|sync))( --(locked|frozen(-lockfile)?|all-\w+|no-root|dev|(extras?|group|with) [\w,-]+))*`,
  String.raw`(\.?venv/bin/(python3? -m )?pip|uv pip) install( +(-e '?\.(\[[\w,-]+\])?'?|-[rc] [\w./-]+\.txt|--?[\w-]+|\w[\w.=-]*|'\w[^'/]*'))+`,
];

export const INSTALLERS: Installer[] = [
  NODE,
  GO,
  GRADLE,
  {
    // An editable install only points at the source. One that copies it, such as `pip install .`, is left out.
    command: new RegExp(`^(${PYTHON_COMMANDS.join('|')})$`),
    inputs:
      /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.(lock|toml)|Pipfile(\.lock)?|.*(requirements|constraints).*\.txt)$/,
    outputs: /(^|\/)((\.?venv|[^/]+\.egg-info|\.pdm-build)\/|(uv|poetry|pdm|Pipfile)\.lock|\.pdm-python)$/,
    byProducts: /(^|\/)__pycache__\/$/,
  },
  CARGO,
  {
    command: /^(mvn|\.\/mvnw)( -[\w=.-]+)* (dependency:(go-offline|resolve)|test '-Dtest=\*Test\*#none')( -[\w=.-]+)*$/,
    inputs: /(^|\/)(pom\.xml|mvnw|\.mvn\/.*)$/,
    byProducts: /(^|\/)target\/$/,
  },
];

const COPIES_SOURCE = [
  /"(file|portal):|"injected"|@ *file:/,
  // A line of a requirements file that is a path.
  /^[ \t]*(\.{1,2}(\/.*|\[.*)?|file:.*|[\w-]+\/.*)\r?$/m,
  // uv, Poetry and Pipenv copy a dependency on a folder, unless they are told otherwise.
  /^[\w."-]+ *= *\{(?![^}]*\b(editable|develop) *= *true)[^}]*\bpath *=/m,
  // These put what they compile into the environment, for an editable install too.
  /^build-backend *= *["'](maturin|scikit_build_core|py_build_cmake)/m,
];

/** Whether an install from this manifest holds some of the repository's source, and so is good for one commit only. */
export function copiesSource(manifest: string): boolean {
  return COPIES_SOURCE.some((pattern) => pattern.test(manifest));
}

/** Compiles the standard library and the tests' dependencies into Go's cache, and runs none of it. */
export const WARM_GO_CACHE = 'go test -exec true ./... >/dev/null 2>&1';

/** Gradle fetches what tests need at run time only when they run, which is offline. */
export const GRADLE_INIT_SCRIPT = `allprojects { project ->
  project.tasks.matching { it.name == 'testClasses' }.all { task ->
    if (!project.gradle.startParameter.offline) project.afterEvaluate {
      ['testRuntimeClasspath', 'jacocoAgent', 'jacocoAnt'].each { project.configurations.findByName(it)?.with { task.inputs.files(it) } }
      task.doLast {}
    }
  }
}
`;

/**
 * The shell for a Node install's scripts. The repository's own are only noted, and run in each workspace afterwards:
 * they depend on the source, so what they make must never reach the cache.
 */
export const SCRIPT_SHELL = `#!/bin/sh
folder=$(pwd -P)/
folder=\${folder#"$SEPTET_CHECKOUT"/}
case /$folder in //* | */node_modules/*) exec sh "$@" ;; esac
printf '%s\\n' "\${npm_config_user_agent%%/*} $npm_lifecycle_event ./$folder" >>"$SEPTET_OWN_SCRIPTS"
`;
