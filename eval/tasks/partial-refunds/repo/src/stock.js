/** Adds up lines that name the same product. */
function unitsBySku(items) {
  const units = new Map();
  for (const { sku, quantity } of items) {
    if (!Number.isInteger(quantity) || quantity < 1) throw new RangeError(`Bad quantity of ${sku}`);
    units.set(sku, (units.get(sku) ?? 0) + quantity);
  }
  return units;
}

class Stock {
  #units;

  constructor(products) {
    this.#units = new Map(products.map(({ sku, stock }) => [sku, stock]));
  }

  count(sku) {
    return this.#units.get(sku) ?? 0;
  }

  take(units) {
    for (const [sku, quantity] of units) if (quantity > this.count(sku)) throw new RangeError(`Out of ${sku}`);
    for (const [sku, quantity] of units) this.#units.set(sku, this.count(sku) - quantity);
  }

  putBack(units) {
    for (const [sku, quantity] of units) this.#units.set(sku, this.count(sku) + quantity);
  }
}

module.exports = { Stock, unitsBySku };
