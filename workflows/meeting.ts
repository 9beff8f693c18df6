import { SEATS } from '../domain/models/seats';
import { AssignedSeat } from './assigned-seat';
import type { Run } from './steps';

const DEBATE_ROUNDS = 2;

/** In round 0 each seat answers alone. Later rounds debate what is still disputed, for as long as somebody moves. */
export async function holdMeeting(run: Run): Promise<void> {
  for (let round = 0; round <= DEBATE_ROUNDS; round++) {
    const id = `plan.meeting${round + 1}`;
    await Promise.all(
      SEATS.map((seat) => new AssignedSeat(run, { id: `${id}.${seat}`, seat, duty: 'opinion', round }).submission()),
    );
    // A later round that has begun is held to its end, whatever its first votes say.
    const { meeting } = await run.progress();
    if (meeting.round <= round && (meeting.disputed === 0 || meeting.movedIn < round)) return;
  }
}
