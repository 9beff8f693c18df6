import type { Config } from '../../domain/config';
import { resolveModel } from '../../domain/models/providers';
import type { Allowance } from '../../domain/questions/questions';
import { isHosted } from '../../lib/gateway/hosted';
import { GatewayError } from '../../lib/gateway/types';

/** A request was not sent, since its worst case does not fit. `raiseTo` is what the person is asked to allow. */
export class OverLimit extends GatewayError {
  constructor(
    message: string,
    readonly raiseTo: Allowance,
  ) {
    super('limit', message);
  }
}

/** For a model with no known price. The money limit cannot hold for it, so somebody else's server needs a yes. Returns whether it is hosted. */
export async function askIfHosted(name: string, config: Config, allowed: string[]): Promise<boolean> {
  const { model, provider, baseUrl } = resolveModel(name, config);
  const id = `${provider} ${model}`;
  if (allowed.includes(id)) return true;
  if (!(await isHosted(baseUrl))) return false;
  throw new OverLimit(
    `No price is known for ${name} (${model} at ${provider}), so limits.usd cannot hold for it. ` +
      `Set models.${name}.price, such as { input: 2, output: 10 } in dollars for a million tokens. ` +
      `Without one, only the limit of ${config.limits.tokens} tokens (limits.tokens) applies.`,
    { unpriced: [...allowed, id] },
  );
}
