export const SEATS = ['architect', 'code', 'breaker', 'skeptic', 'reviewer', 'validator', 'curator'] as const;

export type Seat = (typeof SEATS)[number];

export function seatName(seat: Seat): string {
  return seat.charAt(0).toUpperCase() + seat.slice(1);
}
