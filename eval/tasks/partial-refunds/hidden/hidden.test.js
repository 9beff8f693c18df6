const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Shop } = require('./src/shop');

const mugs = (quantity) => ({ sku: 'mug', quantity });
const pens = (quantity) => ({ sku: 'pen', quantity });
const state = (shop) => [shop.stock.count('mug'), shop.stock.count('pen'), shop.revenue()];

function sell(items, discount) {
  const shop = new Shop([
    { sku: 'mug', cents: 1000, stock: 10 },
    { sku: 'pen', cents: 500, stock: 10 },
  ]);
  return { shop, id: shop.order(items, discount) };
}

test('basic: a unit is refunded less its share of the discount', () => {
  const { shop, id } = sell([mugs(2), pens(2)], 300);
  assert.equal(shop.refund(id, [mugs(1)]), 900);
  assert.deepEqual(state(shop), [9, 8, 1800]);
  assert.throws(() => shop.refund(id, [mugs(2)]), RangeError);
});

test('refunds one at a time add up to what was paid', () => {
  const { shop, id } = sell([mugs(3)], 100);
  for (let unit = 0; unit < 3; unit++) assert.ok(Math.abs(shop.refund(id, [mugs(1)]) - 2900 / 3) <= 2);
  assert.deepEqual(state(shop), [10, 10, 0]);
});

test('a later price does not change the refund', () => {
  const { shop, id } = sell([mugs(1), pens(1)], 0);
  shop.setPrice('mug', 2000);
  assert.equal(shop.refund(id, [mugs(1)]), 1000);
});

test('a cancellation gives back only what is left', () => {
  const { shop, id } = sell([mugs(2), pens(2)], 300);
  shop.refund(id, [mugs(1)]);
  assert.equal(shop.cancel(id), 1800);
  assert.throws(() => shop.refund(id, [pens(1)]), RangeError);
  assert.deepEqual(state(shop), [10, 10, 0]);
});

test('a refund that is refused changes nothing', () => {
  const { shop, id } = sell([mugs(2), pens(1)], 0);
  for (const items of [[mugs(1), pens(2)], [mugs(2), mugs(1)], [mugs(1), pens(-1)], [mugs(0.5)]]) {
    assert.throws(() => shop.refund(id, items), RangeError);
  }
  assert.deepEqual(state(shop), [8, 9, 2500]);
  assert.equal(shop.refund(id, [mugs(2), pens(1)]), 2500);
});
