import type { Marked } from '../domain/run/hold';
import { mayTake } from '../infra/watchdog';
import { postReview } from './pull-request/review';
import { stopFollowing } from './pull-request/end-round';
import { look } from './pull-request/look';
import type { WorkerServices, ActivityCall } from './run/context';
import { configForKeeping, deliver, keepUnfinished, stopCommands } from './run/deliver';
import { beating, durably } from './run/durably';
import { gate } from './run/gate';
import { recordActivities, type RecordActivities } from './run/journal';
import { prepare } from './run/prepare';
import { requestActivities, type RequestActivities } from './run/request';
import { tryNewTests } from './seats/try-new-tests';
import { takeTurn } from './seats/turn';

export type { DutyAssignment } from './seats/duties';
export type { ActivityCall, RecordActivities, RequestActivities };

export interface HostActivities {
  prepare: Activity<typeof prepare>;
  takeTurn: Activity<typeof takeTurn>;
  gate: Activity<typeof gate>;
  tryNewTests: Activity<typeof tryNewTests>;
  deliver: Activity<typeof deliver>;
  postReview: Activity<typeof postReview>;
  stopCommands: Activity<typeof stopCommands>;
  keepUnfinished: Activity<typeof keepUnfinished>;
  look: Activity<typeof look>;
  stopFollowing: Activity<typeof stopFollowing>;
}

type Activity<Work> = Work extends (context: never, ...args: infer Args) => Promise<infer Result>
  ? (call: ActivityCall, ...args: Args) => Promise<Marked<Result>>
  : never;

export function createActivities({
  gateway,
  ...parts
}: WorkerServices): HostActivities & RecordActivities & RequestActivities {
  // The gateway has limits of its own for a provider that stalls, and a wait for a slot may rightly take any time.
  const complete: typeof gateway.complete = (request) => mayTake('a model', Infinity, gateway.complete(request));
  const host = { ...parts, gateway: { complete } };
  return {
    prepare: durably(host, prepare),
    takeTurn: durably(host, takeTurn),
    gate: durably(host, gate),
    tryNewTests: durably(host, tryNewTests),
    deliver: durably(host, deliver),
    postReview: durably(host, postReview),
    stopCommands: durably(host, stopCommands),
    keepUnfinished: durably(host, keepUnfinished, configForKeeping),
    look: beating(host, look),
    stopFollowing: beating(host, stopFollowing),
    ...recordActivities(host),
    ...requestActivities(host),
  };
}
