// The report that the gate's reporters write: one JSON line for each test, and a last line that says the run ended.
const { randomUUID } = require('node:crypto');
const { appendFileSync } = require('node:fs');
const { join } = require('node:path');

const file = join(__dirname, '..', 'reports', `${Date.now()}-${randomUUID()}.events`);
// Held here, because tests that share the process may stub JSON.
const { stringify } = JSON;
const write = (events) => appendFileSync(file, events.map((event) => `${stringify(event)}\n`).join(''));

exports.begin = () => write([]);
exports.end = (tests) => write([...tests, 'end']);
