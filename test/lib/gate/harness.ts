import { execSync } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Config } from '../../../domain/config';
import { Home } from '../../../infra/home';
import { runGate, type GateOptions, type GateOutcome } from '../../../lib/gate/check-head';
import { removeFolder } from '../../../lib/workspace/files';
import type { WorkArea } from '../../../lib/workspace/types';
import { openWorkArea } from '../../../lib/workspace/work-area';
import { makeRepo, writeFiles, type Files, type TestRepo } from '../../support/repo';

export interface Project {
  repo: TestRepo;
  home: Home;
  base: string;
  /** Commits the change on top of the base, and judges it against the base. */
  judge(change: Files, options?: Partial<GateOptions>): Promise<GateOutcome>;
}

// The first case of each project fills a cold cache from the registries.
jest.setTimeout(420_000);

const folders: string[] = [];

afterAll(() => Promise.all(folders.splice(0).map(removeFolder)));

/** A repository with a home of its own, both under a path with spaces and Korean in it. */
export function makeProject(files: Files, folderName = 'septet 관문 '): Project {
  const dir = mkdtempSync(join(tmpdir(), folderName));
  folders.push(dir);
  const repo = makeRepo(files, join(dir, 'my project'));
  const home = new Home(join(dir, 'home'));
  const base = repo.head();
  return {
    repo,
    home,
    base,
    judge(change, options) {
      repo.git('reset', '--quiet', '--hard', base);
      repo.commit(change);
      return runGate({ repo: repo.dir, base, excuses: [], home, ...options });
    },
  };
}

/** A verdict in one line, so that a table can state it and a failed expectation shows why. */
export function summary({ green, excusable, explanation }: GateOutcome): string {
  return green ? 'green' : `${excusable.length > 0 ? 'asks' : 'red'}: ${explanation}`;
}

/** The file with one piece of its text replaced, which must be there. */
export function edited(files: Files, path: string, from: string | RegExp, to: string): Files {
  const text = String(files[path]);
  if (text.replace(from, to) === text) throw new Error(`${path} holds no ${String(from)}`);
  return { [path]: text.replace(from, to) };
}

/** The files with the lockfile that `command` makes of them. A committed one would name this machine's registry. */
export function withLockfile(files: Files, lockfile: string, command: string): Files {
  const dir = mkdtempSync(join(tmpdir(), 'septet-lock-'));
  folders.push(dir);
  writeFiles(dir, files);
  execSync(command, { cwd: dir, stdio: 'pipe' });
  return { ...files, [lockfile]: readFileSync(join(dir, lockfile)) };
}

/** The project's work area at its HEAD, as a run has one. */
export function areaOf({ repo, home }: Project, config: object = {}): Promise<WorkArea> {
  const dir = mkdtempSync(join(repo.dir, '..', 'site-'));
  return openWorkArea({
    dir,
    source: repo.dir,
    commit: repo.head(),
    config: Config.parse(config),
    env: process.env,
    home,
  });
}
