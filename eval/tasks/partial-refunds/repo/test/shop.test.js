const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Shop } = require('../src/shop');

const open = () => new Shop([{ sku: 'mug', cents: 1000, stock: 5 }]);

test('an order takes stock and earns its price less the discount', () => {
  const shop = open();
  shop.order([{ sku: 'mug', quantity: 2 }], 200);
  assert.deepEqual([shop.stock.count('mug'), shop.revenue()], [3, 1800]);
});

test('a cancellation undoes an order, once', () => {
  const shop = open();
  const id = shop.order([{ sku: 'mug', quantity: 2 }], 200);
  assert.equal(shop.cancel(id), 1800);
  assert.throws(() => shop.cancel(id), RangeError);
  assert.deepEqual([shop.stock.count('mug'), shop.revenue()], [5, 0]);
});
