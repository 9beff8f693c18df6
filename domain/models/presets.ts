export type Api = 'chat' | 'responses' | 'anthropic' | 'ollama';

/** `declined`: this model will not serve the request, though another may. It is retired, blocked or refusing. */
export type ProviderFailure =
  'outage' | 'rate-limit' | 'no-credit' | 'bad-key' | 'overflow' | 'declined' | 'bad-request';

/** A part of a request that can be left out, if the provider refuses it. */
export type Extra = 'reasoning' | 'summaries' | 'images';

/** Tried against an error's whole body, before its status is looked at. */
export interface FailureRule {
  body: RegExp;
  kind: ProviderFailure;
  /** Used when the provider sends no `Retry-After`. */
  retryAfterMs?: number;
  /** What mends it, where the provider's words mislead. */
  advice?: string;
}

/** How a provider departs from the plain form of a wire format. */
export interface Quirks {
  /** Sent with every request. */
  fields?: Record<string, unknown>;
  /** Chat: the name of the budget, if not `max_tokens`. */
  budgetField?: 'max_completion_tokens';
  /** Chat: effort goes in `reasoning.effort`, not `reasoning_effort`. */
  nestedEffort?: true;
  /** Chat: usage arrives unasked, and `stream_options` is an unknown field. */
  noStreamOptions?: true;
  /** Takes `prompt_cache_key`. */
  cacheKey?: true;
  /** Chat: the models that cache only what `cache_control` marks. */
  cacheMarks?: RegExp;
  /** The models whose cache marks can last an hour. */
  longCache?: RegExp;
  /** Responses: it streams nothing while it thinks, unless it is asked for summaries. */
  summaries?: true;
  /** In one request, if fewer than most take. */
  maxImages?: number;
  /** Chat: every assistant message needs `reasoning_content`, even if empty. */
  reasoningRequired?: true;
  /** Chat: `reasoning_content` is an unknown field. */
  noReasoningContent?: true;
  /** Chat: the signature for a call that this model did not sign. */
  placeholderSignature?: string;
  /** Chat: call ids are exactly nine letters or digits. */
  shortCallIds?: true;
  /** Chat: a user message may not follow a tool message. */
  noUserAfterTool?: true;
  /** Refuses a forced `tool_choice` while it thinks. */
  noForcedTools?: true;
  /** A client's sampling fields that the provider knows under another name, or (null) not at all. */
  renamed?: Record<string, string | null>;
}

export interface Preset {
  api: Api;
  baseUrl: string;
  /** The first that is set holds the key. Empty when no key is needed. */
  keyVariables: string[];
  /** Absent for a provider that serves many labs. */
  lab?: string;
  quirks?: Partial<Record<Api, Quirks>>;
  failures?: FailureRule[];
  /** What a 403 means, if not a bad key. */
  forbidden?: ProviderFailure;
}

const STATELESS_REASONING = { store: false, include: ['reasoning.encrypted_content'] };
const FIXED_SAMPLING = { temperature: null, top_p: null };
const MISTRAL_TEMPLATE: Quirks = { shortCallIds: true, noUserAfterTool: true, noReasoningContent: true, maxImages: 8 };

export const OLLAMA_CURE = "raise Ollama's context length, in its settings or with OLLAMA_CONTEXT_LENGTH";

export const PRESETS: Readonly<Record<string, Preset>> = {
  openai: {
    // Its Chat endpoint refuses tools on reasoning models.
    api: 'responses',
    baseUrl: 'https://api.openai.com/v1',
    keyVariables: ['OPENAI_API_KEY'],
    lab: 'openai',
    quirks: {
      responses: { fields: STATELESS_REASONING, cacheKey: true, summaries: true, renamed: FIXED_SAMPLING },
      chat: { budgetField: 'max_completion_tokens', cacheKey: true, noReasoningContent: true },
    },
  },
  anthropic: {
    api: 'anthropic',
    baseUrl: 'https://api.anthropic.com',
    keyVariables: ['ANTHROPIC_API_KEY'],
    lab: 'anthropic',
    quirks: { anthropic: { longCache: /claude/ } },
  },
  gemini: {
    api: 'chat',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariables: ['GEMINI_API_KEY'],
    lab: 'google',
    quirks: { chat: { placeholderSignature: 'skip_thought_signature_validator', noReasoningContent: true } },
    // A model that the account's tier lacks is refused as a rate limit, which never lifts.
    failures: [{ body: /Quota exceeded for metric: \S+, limit: 0\b/, kind: 'no-credit' }],
  },
  deepseek: {
    api: 'chat',
    baseUrl: 'https://api.deepseek.com',
    keyVariables: ['DEEPSEEK_API_KEY'],
    lab: 'deepseek',
    quirks: { chat: { reasoningRequired: true, noForcedTools: true } },
  },
  kimi: {
    api: 'chat',
    baseUrl: 'https://api.moonshot.ai/v1',
    keyVariables: ['MOONSHOT_API_KEY'],
    lab: 'moonshot',
    quirks: { chat: { reasoningRequired: true, noForcedTools: true, renamed: FIXED_SAMPLING } },
  },
  zai: {
    api: 'chat',
    baseUrl: 'https://api.z.ai/api/paas/v4',
    keyVariables: ['ZAI_API_KEY', 'ZHIPU_API_KEY'],
    lab: 'zai',
    quirks: {
      chat: {
        fields: { thinking: { type: 'enabled', clear_thinking: false }, tool_stream: true },
        noForcedTools: true,
      },
    },
    failures: [
      { body: /"code":"?1305\b/, kind: 'outage' },
      { body: /"code":"?1302\b/, kind: 'rate-limit' },
      { body: /"code":"?1308\b/, kind: 'rate-limit', retryAfterMs: 600_000 },
      {
        body: /"code":"?1113\b/,
        kind: 'no-credit',
        advice: "a Coding Plan's key needs the provider's baseUrl set to https://api.z.ai/api/coding/paas/v4",
      },
      { body: /"code":"?(1211|1301|1311)\b/, kind: 'declined' },
      { body: /"code":"?1261\b/, kind: 'overflow' },
    ],
  },
  qwen: {
    api: 'chat',
    baseUrl: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
    keyVariables: ['DASHSCOPE_API_KEY'],
    lab: 'alibaba',
    quirks: { chat: { fields: { enable_thinking: true, preserve_thinking: true }, noForcedTools: true } },
    // Its per-minute throttle borrows OpenAI's words for an empty account.
    failures: [{ body: /insufficient_quota/, kind: 'rate-limit', retryAfterMs: 60_000 }],
  },
  xai: {
    api: 'responses',
    baseUrl: 'https://api.x.ai/v1',
    keyVariables: ['XAI_API_KEY'],
    lab: 'xai',
    quirks: { responses: { fields: STATELESS_REASONING, cacheKey: true } },
  },
  mistral: {
    api: 'chat',
    baseUrl: 'https://api.mistral.ai/v1',
    keyVariables: ['MISTRAL_API_KEY'],
    lab: 'mistral',
    quirks: { chat: { ...MISTRAL_TEMPLATE, noStreamOptions: true, cacheKey: true, renamed: { seed: 'random_seed' } } },
  },
  openrouter: {
    api: 'chat',
    baseUrl: 'https://openrouter.ai/api/v1',
    keyVariables: ['OPENROUTER_API_KEY'],
    quirks: {
      chat: {
        nestedEffort: true,
        noForcedTools: true,
        // It keeps a conversation on one host, whose cache then serves it.
        cacheKey: true,
        cacheMarks: /^~?(anthropic|qwen)\//,
        longCache: /^~?anthropic\//,
      },
    },
    // A guardrail, a moderation flag or a region. For a key it answers 401.
    forbidden: 'declined',
  },
  ollama: {
    api: 'ollama',
    baseUrl: 'http://127.0.0.1:11434/v1',
    keyVariables: [],
    failures: [
      { body: /(exceeds|longer than) the .{0,20}context (length|size)/, kind: 'overflow', advice: OLLAMA_CURE },
    ],
  },
  vllm: { api: 'chat', baseUrl: 'http://127.0.0.1:8000/v1', keyVariables: [] },
  llamacpp: { api: 'chat', baseUrl: 'http://127.0.0.1:8080/v1', keyVariables: [] },
};

/** Rules of a lab's chat template, which hold whoever serves its models. */
export const LAB_QUIRKS: Readonly<Record<string, Quirks>> = { mistral: MISTRAL_TEMPLATE };

/** How a model thinks over Anthropic Messages. The first match counts; with none, thinking is not asked for. */
export const THINKING_MODES: readonly { models: RegExp; mode?: 'budget' | 'adaptive' }[] = [
  { models: /claude-(3-7-sonnet|(opus|sonnet|haiku)-4(-[015])?(-\d{8})?$)/, mode: 'budget' },
  { models: /claude-3/ },
  { models: /claude-/, mode: 'adaptive' },
];

/** How a provider says that it would take the request without an extra. */
export const REFUSED_EXTRAS: Readonly<Record<Extra, RegExp>> = {
  // It no longer accepts reasoning that it wrote: the conversation was edited, or the account changed.
  reasoning:
    /bound to a different conversation|Invalid `?signature`? in `?thinking|latest assistant message cannot be modified|invalid_encrypted_content|Could not decrypt the provided encrypted_content|(Corrupted|Invalid) thought.signature|Thought signature is not valid/i,
  summaries: /verified to generate reasoning summaries|"param":"reasoning\.summary"/,
  images: /(?<![a-z])(images?|vision)(?![a-z])|multi-?modal|mmproj|content\.type/i,
};

/** Tried after a preset's own rules, for every provider: routers and proxies pass on their upstream's words. */
export const COMMON_FAILURES: readonly FailureRule[] = [
  // These quote the request, whose words could match any rule below.
  { body: /"detail":\[\{/, kind: 'bad-request' },
  {
    body: /flagged_input|(input|prompt) was flagged|"error_type":"refusal"|content_policy_violation|(bio|cyber)_policy|content_filter|content filtering policy|data_inspection_failed|Content Exists Risk|data_residency_mismatch|unsupported_country_region|location is not supported/i,
    kind: 'declined',
  },
  // Alibaba's throttle, as a router passes it on.
  {
    body: /model-studio\/error-code#token-limit|^(?=.*"provider_name":"Alibaba).*insufficient_quota/s,
    kind: 'rate-limit',
    retryAfterMs: 60_000,
  },
  {
    body: /insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)|credit balance is too low|specified API usage limits|credits are depleted|exceeded_current_quota_error|Arrearage|used all available credits|run out of credits|Key limit exceeded|monthly spending cap|"error_type":"(payment_required|token_limit_exceeded)"|Insufficient Balance/i,
    kind: 'no-credit',
  },
  {
    body: /context_length_exceeded|exceeds the context window|prompt (is )?too long|prompt exceeds max length|input is too long|maximum allowed input length|longer than the model'?s context length|greater than the context length|context window exceed|reduce the length of the messages|configured context size is|"error_type":"(payload_too_large|string_too_long)"|request_too_large|maximum (context|prompt) length|input token count.{0,40}exceeds the maximum|exceeded model token limit|Range of input length should be|too large for model with|exceeds the available context size|exceed context limit|context length is only|no user query found in messages/i,
    kind: 'overflow',
  },
  // Sent as a rate limit, but this one request is larger than a whole minute's allowance.
  { body: /Request too large for .{0,200}tokens per min/, kind: 'overflow' },
  {
    body: /invalid_api_key|authentication_error|"error_type":"authentication"|API_KEY_INVALID|API key not valid|pass a valid API key|API key expired|Incorrect API key/i,
    kind: 'bad-key',
  },
  {
    body: /model_not_found|model_deprecated|model_decommissioned|invalid_model|Model Not Exist|not a valid model ID|No endpoints found|model\b.{0,100}(does not exist|has been (deprecated|retired|decommissioned)|no longer (available|supported))|"error_type":"(not_found|permission_denied)"/i,
    kind: 'declined',
  },
  { body: /overloaded|"error_type":"(provider_unavailable|server|timeout)"/i, kind: 'outage' },
  { body: /rate_limit|slow_down|RESOURCE_EXHAUSTED/, kind: 'rate-limit' },
];
