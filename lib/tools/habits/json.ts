export type Fields = Record<string, unknown>;

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * JSON, also in a code fence, with real line breaks and tabs in its strings, or with a comma before a closing bracket.
 * Text that ends early is never completed: half a file or half a command must not be taken for the whole.
 */
export function parseLoosely(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return JSON.parse(mended(/^```\w*\n([^]*)\n```$/.exec(text.trim())?.[1] ?? text));
  }
}

function mended(text: string): string {
  let inString = false;
  return text.replace(/\\.|["\p{Cc}]|,(?=\s*[}\]])/gsu, (token) => {
    if (token === '"') inString = !inString;
    if (token === ',') return inString ? token : '';
    return inString && token < ' ' ? JSON.stringify(token).slice(1, -1) : token;
  });
}
