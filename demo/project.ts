export const TASK =
  'Let parseDuration read combined durations such as "1h30m" and "2m 15s".\n' +
  'Anything that is not a duration must still throw.';

export const FILES: Record<string, string> = {
  'package.json': `{
  "name": "durations",
  "version": "1.0.0",
  "main": "duration.js",
  "scripts": { "test": "node --test" }
}
`,
  '.gitignore': 'node_modules\n',
  'README.md': `# durations

\`parseDuration('90s')\` gives milliseconds. The units are ms, s, m and h.
`,
  'duration.js': String.raw`const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

function parseDuration(text) {
  const match = /^(\d+(?:\.\d+)?)(ms|s|m|h)$/.exec(text);
  if (!match) throw new RangeError('Not a duration: ' + text);
  return Number(match[1]) * UNITS[match[2]];
}

module.exports = { parseDuration };
`,
  'duration.test.js': `const assert = require('node:assert/strict');
const { test } = require('node:test');
const { parseDuration } = require('./duration');

test('reads seconds', () => assert.equal(parseDuration('90s'), 90_000));
test('reads milliseconds', () => assert.equal(parseDuration('500ms'), 500));
test('refuses a word', () => assert.throws(() => parseDuration('soon'), RangeError));
`,
};
