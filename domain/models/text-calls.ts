import type { AssistantMessage } from './conversation';

/** How the common chat templates open a call. A server's parser should have taken it out of the text. */
const CALL_MARK =
  /<\|?tool_calls?(_begin|_section_begin)?\|?>|<｜tool▁call|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|<invoke name=|to=functions\.|^\s*(```\w*\s*)?\{\s*"name"\s*:[^]{0,100}"(arguments|parameters)"/;

export const PARSER_ADVICE =
  "Its server's tool-call parser is off, or does not suit the model. Start vLLM with --enable-auto-tool-choice and " +
  '--tool-call-parser, SGLang with --tool-call-parser, or llama.cpp with --jinja.';

/** The model meant to call a tool, and the call arrived as text. */
export function wroteCallAsText({ text, calls }: AssistantMessage, tools: readonly { name: string }[]): boolean {
  return calls.length === 0 && CALL_MARK.test(text) && tools.some(({ name }) => text.includes(name));
}
