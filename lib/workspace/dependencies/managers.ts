// A project's own package manager comes from its makers' package, where the machine lacks it or has another version.
import { join } from 'node:path';
import { quote } from '../../../domain/text/shell';
import { toolsDir } from './installs';
import { parsePackageJson } from './manifests';
import { textAt } from './place';

const FROM_NPM = ['npm', 'pnpm', 'yarn', 'bun'];
const FROM_PYPI = ['uv', 'poetry', 'pdm', 'pipenv', 'hatch'];

/** The program that each manager is installed with. */
export function installerOf(program: string): string | undefined {
  return FROM_PYPI.includes(program) ? 'python3' : FROM_NPM.includes(program) ? 'npm' : undefined;
}

/** Shell lines that provide the managers which `setup` calls. A failure shows when setup does not find its program. */
export function provideManagers({ dir, scratchDir }: { dir: string; scratchDir: string }, setup: string): string[] {
  const tools = toolsDir(scratchDir);
  const calls = setup.matchAll(/(?:^|[;&|(])\s*(?:cd '?([^&']+?)'? && )?(?!cd )([a-z]+)(?= |$)/gm);
  const folders = new Map([...calls].reverse().map(([, folder = '', name]) => [name!, folder]));
  return [...folders].flatMap(([name, folder]) => {
    const read = (file: string): string => (folder.includes('..') ? '' : textAt(dir, folder, file));
    const version = `(cd ${quote(`./${folder}`)} && ${name} --version) 2>/dev/null`;
    if (FROM_PYPI.includes(name)) {
      const venv = quote(join(tools, name));
      const install = `python3 -m venv ${venv} && ${venv}/bin/pip install --quiet --no-compile ${name}`;
      return `${version} >/dev/null || { ${install} && mkdir -p ${quote(tools)}/bin && ln -s ../${name}/bin/${name} ${quote(tools)}/bin; hash -r; }`;
    }
    if (!FROM_NPM.includes(name)) return [];
    const pinned = new RegExp(`^${name}@(\\d[\\w.-]*)`).exec(
      parsePackageJson(read('package.json'))?.packageManager ?? '',
    )?.[1];
    if (name === 'npm' && !pinned) return [];
    const wanted = pinned ?? majorFor(name, read);
    const spec = name === 'yarn' && !wanted.startsWith('1') ? `@yarnpkg/cli-dist@${wanted}` : `${name}@${wanted}`;
    const fits = pinned ? `[ "$(${version})" = ${pinned} ]` : `${version} >/dev/null`;
    // Yarn 1 hands over to the release that a project has committed.
    const install = `npm install --global --loglevel=error --prefix ${quote(tools)} ${/^yarnPath:/m.test(read('.yarnrc.yml')) && name === 'yarn' ? 'yarn@1' : spec}`;
    return `${fits} || { (cd / && ${install} >/dev/null); hash -r; }`;
  });
}

/** The newest major version that reads the project's lockfile as it is. */
function majorFor(name: string, read: (file: string) => string): string {
  if (name === 'pnpm')
    return { 5: '7', 6: '8' }[/^lockfileVersion: '?(\d)/.exec(read('pnpm-lock.yaml'))?.[1] ?? ''] ?? '10';
  const [, berry] = /^__metadata:\s+version: (\d+)/m.exec(read('yarn.lock')) ?? [];
  return name === 'yarn' && berry ? (Number(berry) < 7 ? '3' : '4') : '1';
}
