import { randomBytes } from 'node:crypto';
import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where everything of one Septet installation lives. */
export class Home {
  readonly dir: string;
  private knownId?: string;

  constructor(dir: string = process.env.SEPTET_HOME || join(homedir(), '.septet')) {
    this.dir = resolve(dir);
  }

  /** Names this home's task queue, so it belongs to the disk and outlives any process. */
  get id(): string {
    return (this.knownId ??= this.readOrCreateId());
  }

  get configFile(): string {
    return join(this.dir, 'config.yaml');
  }

  /** Installed dependencies, shared between runs. No seat can write here. */
  get cacheDir(): string {
    return join(this.dir, 'cache');
  }

  runDir(runId: string): string {
    return join(this.dir, 'runs', runId);
  }

  /** Names the question of that run that was last printed here. */
  shownFile(runId: string): string {
    return join(this.dir, 'shown', runId);
  }

  private readOrCreateId(): string {
    const file = join(this.dir, 'id');
    const id = randomBytes(6).toString('hex');
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    // A link appears whole or not at all, so two first commands agree on one id.
    writeFileSync(`${file}.${id}`, id);
    try {
      linkSync(`${file}.${id}`, file);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    } finally {
      rmSync(`${file}.${id}`);
    }
    return readFileSync(file, 'utf8').trim();
  }
}
