type Variables = Record<string, string | undefined>;

/** No proxy has this scheme, so Septet refuses every request that is not for loopback before it opens a connection. */
const NO_WAY_OUT = 'none://tests-reach-no-real-host';

/**
 * With an OpenRouter key, `init`, `doctor` and the worker read OpenRouter's list of models unasked. That is the only
 * request that Septet makes to a provider without being told to ask a model.
 */
export function withoutRealHosts(env: Variables): Variables {
  return env.OPENROUTER_API_KEY ? { ...env, https_proxy: NO_WAY_OUT, no_proxy: 'localhost' } : env;
}
