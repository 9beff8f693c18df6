// A warm gate after a one-line change, against the project's own warm build and tests. It fetches the repositories.
import { exec } from 'node:child_process';
import { appendFileSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { quote } from '../domain/text/shell';
import { builtFile } from '../infra/stack/build';
import type { GateOutcome } from '../lib/gate/check-head';
import { removeLargeFolder } from '../lib/workspace/files';
import { type Figures, median, timed } from './harness/figures';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);

/** `line` is added to `file`, with the round's number for N. */
const REPOSITORIES = {
  Node: {
    url: 'https://github.com/tj/commander.js',
    commit: 'ba6d13ddb4243e5913367734f8c159089ffe7834',
    file: 'lib/help.js',
    line: 'void N;',
  },
  Python: {
    url: 'https://github.com/more-itertools/more-itertools',
    commit: '2fe1b2eeb9d75f994113fe3ac76d14b6bcd6fb10',
    file: 'more_itertools/more.py',
    line: '_N = N',
  },
  Go: {
    url: 'https://github.com/go-chi/chi',
    commit: '735ae2b87f8c733d616e809ae86e0985c1bc3350',
    file: 'mux.go',
    line: 'var addedN = N',
  },
  Rust: {
    url: 'https://github.com/BurntSushi/ripgrep',
    commit: 'af60c2de9d85e7f3d81c78601669468cf02dabab',
    file: 'crates/ignore/src/walk.rs',
    line: 'const _: u8 = N;',
  },
  Java: {
    url: 'https://github.com/jhy/jsoup',
    commit: '46b620860af930eedc193a705eaf7cea5aec89a6',
    file: 'src/main/java/org/jsoup/Jsoup.java',
    line: '// N',
  },
};

export async function measure(): Promise<Figures> {
  const only = process.env.BENCH_LANGUAGES?.split(',') ?? Object.keys(REPOSITORIES);
  const figures: Figures = {};
  for (const [language, repository] of Object.entries(REPOSITORIES).filter(([name]) => only.includes(name))) {
    const root = mkdtempSync(join(tmpdir(), 'septet-bench-'));
    try {
      const rounds = await roundsOn(repository, root);
      console.error(language, rounds);
      figures[`gate${language}`] = median(rounds.map(({ gateMs, ownMs }) => gateMs / ownMs));
      figures[`gate${language}OwnMs`] = median(rounds.map(({ ownMs }) => ownMs));
    } catch (error) {
      figures[`gate${language}`] = error as Error;
    } finally {
      await removeLargeFolder(root);
    }
  }
  return figures;
}

async function roundsOn({ url, commit, file, line }: typeof REPOSITORIES.Node, root: string) {
  const dir = join(root, 'repo');
  // As in the gate, no result of a Go test is replayed.
  const env = { ...process.env, SEPTET_HOME: join(root, 'home'), CI: 'true', GOFLAGS: '-count=1', UV_NO_SYNC: '1' };
  const shell = async (command: string, cwd = dir): Promise<string> => {
    const inVenv = `${dir}/.venv/bin:${process.env.PATH}`;
    const options = { cwd, env: { ...env, ...(cwd === dir && { PATH: inVenv }) }, maxBuffer: Infinity };
    return (
      await promisify(exec)(command, options).catch(({ stdout, stderr }) => {
        throw new Error(`${command} failed: ${`${stdout}${stderr}`.slice(-1500)}`);
      })
    ).stdout;
  };
  const gate = async (): Promise<GateOutcome> =>
    JSON.parse(
      await shell(`node ${quote(builtFile('client/cli/main.js'))} gate --repo repo --base ${commit} --json`, root),
    );
  const change = async (round: number): Promise<void> => {
    appendFileSync(join(dir, file), `\n${line.replaceAll('N', String(round))}\n`);
    await shell(
      `git -c user.name=Bench -c user.email=bench@example.com -c core.hooksPath=/dev/null commit -qm Change ${file} && sync`,
    );
  };

  await shell(
    `git init -q repo && cd repo && git fetch -q --depth 1 ${url} ${commit} && git checkout -qb bench ${commit}`,
    root,
  );
  const { setup, build, test } = (await gate()).commands;
  const own = (): Promise<string> => shell([build, test].filter(Boolean).join(' && '));
  await shell(setup ?? 'true');
  await own();
  const rounds = [];
  for (let round = 1; round <= ROUNDS; round++) {
    await change(round);
    const [ownMs] = await timed(own);
    await shell('sync');
    const [gateMs] = await timed(gate);
    rounds.push({ ownMs, gateMs });
  }
  return rounds;
}
