const assert = require('node:assert/strict');
const { test } = require('node:test');
const { parseCsv } = require('./csv');

test('reads records by their header', () => {
  assert.deepEqual(parseCsv('name,city\nAda,London\n'), [{ name: 'Ada', city: 'London' }]);
});

test('reads a quoted comma', () => {
  assert.deepEqual(parseCsv('name\n"Lovelace, Ada"\n'), [{ name: 'Lovelace, Ada' }]);
});
