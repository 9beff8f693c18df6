import { Config } from '../../../domain/config';
import { resolveModel } from '../../../domain/models/providers';
import { classify, describe as describeFailure } from '../../../lib/gateway/failure';

const modelAt = (provider: string) => resolveModel('m', Config.parse({ models: { m: { provider, model: 'm' } } }));
const error = (message: string, fields: object = {}) => ({ error: { message, ...fields } });

test.each<[string, number, unknown, string]>([
  ['openai', 503, error('Busy', { code: 'server_is_overloaded' }), 'outage'],
  ['openai', 429, error('Slow', { code: 'slow_down' }), 'rate-limit'],
  ['openai', 429, error('Limit', { code: 'project_spend_limit_exceeded' }), 'no-credit'],
  ['openai', 400, error('Your input exceeds the context window of this model.'), 'overflow'],
  [
    'openai',
    429,
    error('Request too large for gpt-6.2-sol in organization org-1 on tokens per min (TPM): Limit 30000', {
      code: 'rate_limit_exceeded',
    }),
    'overflow',
  ],
  ['openai', 429, error('Rate limit reached for gpt-6.2-sol on tokens per min (TPM): Limit 30000'), 'rate-limit'],
  ['openai', 404, error('The model does not exist', { code: 'model_not_found' }), 'declined'],
  ['anthropic', 529, error('Overloaded', { type: 'overloaded_error' }), 'outage'],
  ['anthropic', 400, error('Your credit balance is too low'), 'no-credit'],
  ['anthropic', 429, error('Cap', { type: 'rate_limit_error', code: 'enforced_spend_limit_reached' }), 'no-credit'],
  ['anthropic', 400, error('prompt is too long: 210000 tokens > 200000 maximum'), 'overflow'],
  ['anthropic', 400, error('input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000'), 'overflow'],
  ['deepseek', 402, error('Insufficient Balance'), 'no-credit'],
  ['gemini', 400, [error('API key not valid. Please pass a valid API key.')], 'bad-key'],
  ['gemini', 429, [error('Quota', { status: 'RESOURCE_EXHAUSTED' })], 'rate-limit'],
  ['gemini', 429, [error('Your prepayment credits are depleted.', { status: 'RESOURCE_EXHAUSTED' })], 'no-credit'],
  ['gemini', 429, [error('Quota exceeded for metric: free_tier_requests, limit: 0, model: m')], 'no-credit'],
  ['gemini', 429, [error('Quota exceeded for metric: free_tier_requests, limit: 20, model: m')], 'rate-limit'],
  ['gemini', 400, [error('The input token count (1196265) exceeds the maximum number of tokens')], 'overflow'],
  ['kimi', 429, error('The engine is currently overloaded'), 'outage'],
  ['kimi', 429, error('Max RPM', { type: 'rate_limit_reached_error' }), 'rate-limit'],
  ['kimi', 400, error('Your request exceeded model token limit: 262144'), 'overflow'],
  ['zai', 429, error('Recharge', { code: '1113' }), 'no-credit'],
  ['zai', 429, error('Resets at 18:00', { code: '1308' }), 'rate-limit'],
  ['zai', 400, error('Too long', { code: 1261 }), 'overflow'],
  ['qwen', 400, error('Access denied', { code: 'Arrearage' }), 'no-credit'],
  ['qwen', 400, error('Range of input length should be [1, 129024]'), 'overflow'],
  ['xai', 403, { error: 'Your team has used all available credits' }, 'no-credit'],
  ['xai', 400, { error: 'Incorrect API key provided' }, 'bad-key'],
  ['xai', 400, { error: "This model's maximum prompt length is 131072" }, 'overflow'],
  ['mistral', 400, { message: 'Prompt contains 300000 tokens, too large for model with 262144 maximum' }, 'overflow'],
  ['mistral', 422, { message: { detail: [{ type: 'extra_forbidden' }] } }, 'bad-request'],
  ['mistral', 422, { message: { detail: [{ input: 'fix the overloaded rate_limit function' }] } }, 'bad-request'],
  ['openrouter', 403, error('Key limit exceeded'), 'no-credit'],
  ['openrouter', 403, error('Your input was flagged by moderation'), 'declined'],
  ['openrouter', 408, error('Timed out'), 'outage'],
  [
    'openrouter',
    400,
    error('Provider returned error', { metadata: { raw: '{"message":"prompt is too long"}' } }),
    'overflow',
  ],
  ['llamacpp', 400, error('request (9000 tokens) exceeds the available context size (4096 tokens)'), 'overflow'],
  ['vllm', 400, error("You passed 8193 input tokens. However, the model's context length is only 8192"), 'overflow'],
  ['vllm', 502, '<html>Bad Gateway</html>', 'outage'],
  ['vllm', 401, '', 'bad-key'],
  [
    'gemini',
    429,
    [error('Your project has exceeded its monthly spending cap.', { status: 'RESOURCE_EXHAUSTED' })],
    'no-credit',
  ],
  ['gemini', 404, [error('models/gemini-4-argon is no longer available.')], 'declined'],
  ['anthropic', 404, error('model: claude-2', { type: 'not_found_error' }), 'declined'],
  ['deepseek', 400, error('Model Not Exist'), 'declined'],
  ['openai', 403, error('Project does not have access to model', { code: 'model_not_found' }), 'declined'],
  ['openai', 403, error('Missing scopes'), 'bad-key'],
  ['openrouter', 403, error('Request blocked: prompt injection patterns detected', { code: 403 }), 'declined'],
  ['openrouter', 404, error('No endpoints found matching your data policy'), 'declined'],
  ['openrouter', 400, error('lab/x is not a valid model ID'), 'declined'],
  ['openrouter', 400, error('No', { metadata: { error_type: 'content_policy_violation' } }), 'declined'],
  ['openrouter', 400, error('No', { metadata: { error_type: 'refusal' } }), 'declined'],
  ['openrouter', 400, error('No', { metadata: { error_type: 'token_limit_exceeded' } }), 'no-credit'],
  ['openrouter', 400, error('No', { metadata: { error_type: 'string_too_long' } }), 'overflow'],
  ['openrouter', 400, error('No', { metadata: { error_type: 'invalid_request' } }), 'bad-request'],
  [
    'openrouter',
    429,
    error('Provider returned error', { metadata: { raw: '{"code":"insufficient_quota"}', provider_name: 'Alibaba' } }),
    'rate-limit',
  ],
  ['vllm', 400, error("The input (9000 tokens) is longer than the model's context length (8192 tokens)."), 'overflow'],
  ['vllm', 400, error('Input length 9000 exceeds the maximum allowed input length of 8192 tokens.'), 'overflow'],
  ['vllm', 400, error('tokens to keep from the initial prompt is greater than the context length'), 'overflow'],
  ['vllm', 400, error('Prompt exceeds max length'), 'overflow'],
  ['ollama', 400, error('prompt too long; exceeded max context length by 100 tokens'), 'overflow'],
])('%s: %d %j is %s', (provider, status, body, kind) => {
  const text = typeof body === 'string' ? body : JSON.stringify(body, null, 2);
  expect(classify(modelAt(provider), { status, body: text }).kind).toBe(kind);
});

test.each([
  ['xai', { error: 'Could not decrypt the provided encrypted_content.' }],
  ['anthropic', error('`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.')],
])('%s: %j refuses only the reasoning', (provider, body) => {
  expect(classify(modelAt(provider), { status: 400, body: JSON.stringify(body) }).refusedExtras).toEqual(['reasoning']);
});

test("Z.ai's empty balance names the address that a subscription's key needs", () => {
  const body = JSON.stringify(error('Insufficient balance', { code: '1113' }));
  expect(classify(modelAt('zai'), { status: 429, body }).message).toContain('/api/coding/paas/v4');
});

test('a 402 that says when to retry is a rate limit', () => {
  const failure = classify(modelAt('openrouter'), { status: 402, body: '', headers: { 'retry-after': '5' } });
  expect(failure).toMatchObject({ kind: 'rate-limit', retryAfterMs: 5000 });
});

test.each([
  [{ 'retry-after': '90' }, 90_000],
  [{ 'retry-after': '1', 'retry-after-ms': '250' }, 250],
  [{ 'retry-after': '864000' }, 900_000],
  [{ 'retry-after': 'Fri, 31 Dec 2999 23:59:59 GMT' }, 900_000],
  [{ 'retry-after': 'Thu, 01 Jan 2015 00:00:00 GMT' }, undefined],
  [{ 'retry-after': '-1' }, undefined],
  [{ 'retry-after': 'soon' }, undefined],
])('%j is a wait of %s ms', (headers, wait) => {
  expect(classify(modelAt('openai'), { status: 429, body: '', headers }).retryAfterMs).toBe(wait);
});

test('a cause is one short, printable line, with no part of the key where it is cut', () => {
  const model = modelAt('openai');
  const key = 'sk-0123456789abcdef';
  const failure = classify(model, { status: 500, body: `\x1b[2Jone\r\ntwo ${key.repeat(500)}` });
  const line = describeFailure(model, key, failure);
  expect(line).toMatch(/^m \(openai\) is down \(HTTP 500: \[2Jone two \[key\]/);
  expect(line).not.toContain('sk-');
  expect(line.length).toBeLessThan(500);
});
