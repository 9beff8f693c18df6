const assert = require('node:assert/strict');
const { test } = require('node:test');
const { setImmediate: settle } = require('node:timers/promises');
const { Cache } = require('./cache');

function setUp() {
  const loads = [];
  const cache = new Cache(() => new Promise((resolve, reject) => loads.push({ resolve, reject })));
  const get = (key) => cache.get(key).catch((error) => error.message);
  return { cache, get, loads };
}

test('basic: overlapping calls share one load for each key', async () => {
  const { get, loads } = setUp();
  const results = Promise.all([get('a'), get('a'), get('b')]);
  await settle();
  assert.equal(loads.length, 2);
  loads.forEach((load, index) => load.resolve(index));
  assert.deepEqual(await results, [0, 0, 1]);
});

test('a failure reaches every caller and is then forgotten', async () => {
  const { get, loads } = setUp();
  const results = Promise.all([get('a'), get('a')]);
  await settle();
  loads[0].reject(new Error('down'));
  assert.deepEqual(await results, ['down', 'down']);
  get('a');
  await settle();
  assert.equal(loads.length, 2);
});

for (const ending of ['resolve', 'reject']) {
  test(`a load from before an invalidation may ${ending} without effect`, async () => {
    const { cache, get, loads } = setUp();
    get('a');
    await settle();
    cache.invalidate('a');
    const first = get('a');
    await settle();
    loads[0][ending](new Error('old'));
    await settle();
    const second = get('a');
    await settle();
    assert.equal(loads.length, 2);
    loads[1].resolve('new');
    assert.deepEqual([await first, await second, await get('a')], ['new', 'new', 'new']);
  });
}
