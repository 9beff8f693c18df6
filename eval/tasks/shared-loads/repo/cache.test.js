const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Cache } = require('./cache');

test('loads once, and again after an invalidation', async () => {
  let loads = 0;
  const cache = new Cache(async () => ++loads);
  assert.equal(await cache.get('a'), 1);
  assert.equal(await cache.get('a'), 1);
  cache.invalidate('a');
  assert.equal(await cache.get('a'), 2);
});
