import type { Config } from '../../../domain/config';
import { resolveModel } from '../../../domain/models/providers';
import { seatName, SEATS } from '../../../domain/models/seats';
import type { Team } from '../../../domain/models/team';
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
