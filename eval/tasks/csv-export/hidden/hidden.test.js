const assert = require('node:assert/strict');
const { test } = require('node:test');
const { formatCsv, parseCsv } = require('./csv');

test('basic: writes a header and a line for each record', () => {
  const records = [{ age: 36, name: 'Lovelace, Ada' }, { name: 'Alan', age: null }, { name: 'Grace' }];
  assert.equal(formatCsv(['name', 'age'], records), 'name,age\n"Lovelace, Ada",36\nAlan,\nGrace,\n');
  assert.equal(formatCsv(['name'], []), 'name\n');
});

test('keeps 0 and false', () => {
  assert.equal(formatCsv(['calls', 'active'], [{ calls: 0, active: false }]), 'calls,active\n0,false\n');
});

test('any text comes back as it went out', () => {
  for (const text of ['5" disk', '"', 'a\nb', 'a\r\nb', 'a\r', ' padded ', '"a","b"']) {
    const records = [{ [text]: text, last: text }];
    assert.deepEqual(parseCsv(formatCsv([text, 'last'], records)), records);
  }
});
