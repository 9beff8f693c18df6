import type { Allowance } from '../../domain/questions';
import { GatewayError } from '../gateway/types';

/** A request was not sent, since its worst case does not fit. `raiseTo` is what the person is asked to allow. */
export class OverLimit extends GatewayError {
  constructor(
    message: string,
    readonly raiseTo: Allowance,
  ) {
    super('limit', message);
  }
}
