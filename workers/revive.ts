// The program that a guard runs when its worker has ended unasked. The will comes on stdin.
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Home } from '../infra/home';
import { wentDownSince } from '../infra/stack/choices';
import { ensureWorker, workerDaemon } from '../infra/stack/worker';
import type { Will } from './guard';

/** No step is retried before its heartbeat has run out, and a worker that dies again and again must not spin. */
const WAIT_MS = 15_000;
const LOOK_MS = 250;
/** What ended the worker, such as a full disk, may keep the next from starting for a while. */
const TRIES = 20;

async function revive({ pid, homeDir, configFile, env, writtenAt }: Will): Promise<void> {
  const home = new Home(homeDir);
  const daemon = workerDaemon(home);
  let dead: number | undefined = pid;
  for (let tries = 0; tries < TRIES && dead !== undefined; tries++) {
    for (let waited = 0; waited < WAIT_MS; waited += LOOK_MS) {
      // A command has started another worker, or has stopped everything, or the home is gone.
      if (daemon.last()?.pid !== dead || wentDownSince(home, writtenAt)) return;
      await sleep(LOOK_MS);
    }
    try {
      await ensureWorker({ home, env, configFile, openedAt: writtenAt, heldSince: () => writtenAt });
      return;
    } catch {
      // The worker's log says why.
      dead = daemon.running() ? undefined : daemon.last()?.pid;
    }
  }
}

void json(process.stdin).then((will) => revive(will as Will));
