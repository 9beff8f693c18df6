// The programs that tests run. One that this machine lacks is installed as Septet installs its own: once, into a
// cache folder, with no root.
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf } from '../../domain/errors';
import { Home } from '../../infra/home';
import { findProgram } from '../../infra/path-search';
import type { StackOptions } from '../../infra/stack';
import { install } from '../../infra/stack/install';
import { bubblewrapProgram, fromConda, postgresBinaries, temporalProgram } from '../../infra/stack/programs';

/** Gives the folder that holds the program. */
type Provide = (options: StackOptions) => Promise<string>;

const PROGRAMS: Record<string, Provide> = {
  bwrap: (options) => bubblewrapProgram(options).then(dirname),
  // It takes less than half the time of the whole browser.
  'chromium-headless-shell': debian('chromium-headless-shell', 'usr/lib/chromium/chromium-headless-shell'),
  cmake: condaForge('cmake'),
  'docker-compose': condaForge('docker-compose'),
  git: condaForge('git'),
  'git-crypt': debian('git-crypt', 'usr/bin/git-crypt'),
  'git-lfs': condaForge('git-lfs'),
  gitea: condaForge('gitea'),
  gpg: condaForge('gnupg'),
  initdb: postgresBinaries,
  make: condaForge('make'),
  openssl: condaForge('openssl'),
  'pre-commit': condaForge('pre-commit'),
  ps: condaForge('procps-ng'),
  'redis-server': condaForge('redis-server'),
  'ssh-keygen': condaForge('openssh'),
  temporal: (options) => temporalProgram(options).then(dirname),
  tmux: condaForge('tmux'),
  uv: condaForge('uv'),
};

function condaForge(name: string): Provide {
  return (options) => install(options, [fromConda(name, options.env)], `Install ${name}, or micromamba.`);
}

/** For what conda-forge lacks. `path` is the program's place in the package. */
function debian(name: string, path: string): Provide {
  return (options) => {
    const source = {
      title: `${name} from Debian`,
      folder: `${name}-deb`,
      bin: 'bin',
      installer: findProgram('apt-get', options.env) && '/bin/sh',
      args: (dir: string) => [join(__dirname, 'unpack-debian.sh'), dir, name, path],
    };
    return install(options, [source], `Install ${name}.`);
  };
}

export default async function providePrograms(): Promise<void> {
  const home = new Home(join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'septet-tests'));
  const options = { home, env: { ...process.env }, progress: (line: string) => console.error(line) };
  for (const [program, provide] of Object.entries(PROGRAMS)) {
    if (findProgram(program, options.env)) continue;
    try {
      // Last, so that the Python or the OpenSSL that comes with a program hides none of the machine's.
      process.env.PATH += `:${await provide(options)}`;
    } catch (error) {
      // The tests that need it say so; the others can run.
      console.error(messageOf(error));
    }
  }
}
