// The report that the gate's reporters write: one JSON line for each test, and a last line that says the run ended.
const { appendFileSync } = require('node:fs');
const { join } = require('node:path');

// Held here, because tests that share the process may stub JSON and the clock.
const { stringify } = JSON;
const { now } = Date;
const newFile = (kind) => join(__dirname, '..', 'reports', `${now()}-${Math.random().toString(36).slice(2)}.${kind}`);

const file = newFile('events');
const write = (events) => appendFileSync(file, events.map((event) => `${stringify(event)}\n`).join(''));

exports.begin = () => write([]);
exports.end = (tests) => write([...tests, 'end']);

/** Starts a report of another kind, and gives the function that adds to it. */
exports.open = (kind) => {
  const path = newFile(kind);
  appendFileSync(`${path}.cwd`, process.cwd());
  return (text) => appendFileSync(path, text);
};
