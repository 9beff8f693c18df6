import type { Config } from '../../domain/config';
import type { Charge } from '../../domain/models/conversation';
import { resolveModel } from '../../domain/models/providers';
import type { Allowance } from '../../domain/questions/questions';
import { overDay } from '../../domain/run/queue';
import { dollars } from '../../domain/text/wording';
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

/** A request was not sent, since the day's money does not cover its worst case, `usd`. The run queues until it does. */
export class OverDay extends Error {
  override readonly name = 'OverDay';

  constructor(
    message: string,
    readonly usd: number,
  ) {
    super(message);
  }
}

/** No wait helps a request that alone could cost more than a day allows, so that parks the run. */
export function refusalOfDay({ model, usd }: Charge, reason: string, { limits }: Config): Error {
  const cost = usd ?? 0;
  if (!overDay(cost, '', new Map(), limits)) return new OverDay(reason, cost);
  return new GatewayError(
    'limit',
    `${reason} One request to ${model} alone could cost ${dollars(cost)}: raise the limit, or lower its maxOutputTokens.`,
  );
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
