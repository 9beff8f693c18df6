import { ApplicationFailure } from '@temporalio/activity';
import { ApplicationFailureCategory } from '@temporalio/common';
import { hostQueue } from '../../domain/questions/signals';
import type { Hold, Marked } from '../../domain/run/hold';
import type { Need, Turn } from '../../domain/run/queue';
import { isGitUrl } from '../../infra/git';
import { configOrDefaults, type WorkerServices } from './context';
import { onJournal } from './durably';

const ASK_AGAIN_MS = 1000;
const LONGEST_PAUSE_MS = 15_000;

/** `moveAfterMs` is missing where there is no other host to move to. */
export type Placed = Turn & { moveAfterMs?: number };

export interface PlaceActivities {
  askForPlace(hold: Hold, queue: string, need: Need): Promise<Marked<Placed>>;
  /** Ends once the run has a place, or waits for another reason than `waits`. */
  waitForPlace(hold: Hold, queue: string, need: Need, waits: string): Promise<Marked<Placed>>;
  leavePlace(hold: Hold): Promise<Marked<void>>;
}

export function placeActivities(host: WorkerServices): PlaceActivities {
  const { places } = host.store;
  const askForPlace = onJournal(host, async ({ runId }, queue: string, need: Need) => {
    const { limits, host: hosts } = await configOrDefaults(host, runId);
    const turn = await places.ask(runId, queue, need, { limits, moveAfterMs: hosts.moveAfter, isUrl: isGitUrl });
    return { ...turn, moveAfterMs: 'host' in turn && queue !== hostQueue(turn.host) ? hosts.moveAfter : undefined };
  });
  return {
    askForPlace,

    // Temporal's retries do the waiting, so a long queue takes no worker's slots and adds nothing to a history.
    async waitForPlace(hold, queue, need, waits) {
      const asked = await askForPlace(hold, queue, need);
      if (!('waits' in asked.value) || asked.value.waits !== waits) return asked;
      throw ApplicationFailure.create({
        message: waits,
        type: 'Queued',
        category: ApplicationFailureCategory.BENIGN,
        nextRetryDelay: Math.min(ASK_AGAIN_MS * (1 + asked.value.ahead / 4), LONGEST_PAUSE_MS),
      });
    },

    leavePlace: onJournal(host, ({ runId }) => places.leave(runId)),
  };
}
