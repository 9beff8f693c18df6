import type { Config } from '../../../domain/config';
import { resolveModel } from '../../../domain/providers';
import { seatName, SEATS } from '../../../domain/seats';
import type { Team } from '../../../domain/team';
import { oneLine } from '../../wording';
import { columns } from '../terminal/layout';

/** A heading, then a line for each seat. */
export function teamTable({ seats }: Team, config: Config): string[] {
  const rows = SEATS.map((seat) => {
    const [first = '', ...standbys] = seats[seat];
    const { lab, model } = resolveModel(first, config);
    return [seatName(seat), lab, model, standbys.join(', ') || 'none'].map(oneLine);
  });
  return columns([['Seat', 'Lab', 'Model', 'Standbys'], ...rows]);
}
