const { Ledger } = require('./ledger');
const { Stock, unitsBySku } = require('./stock');

class Shop {
  ledger = new Ledger();
  #orders = new Map();
  #prices;

  constructor(products) {
    this.stock = new Stock(products);
    this.#prices = new Map(products.map(({ sku, cents }) => [sku, cents]));
  }

  setPrice(sku, cents) {
    this.#prices.set(sku, cents);
  }

  /** `discount` is in cents, off the whole order. Returns the order's id. */
  order(items, discount = 0) {
    const units = unitsBySku(items);
    this.stock.take(units);
    const listed = [...units].reduce((sum, [sku, quantity]) => sum + this.#prices.get(sku) * quantity, 0);
    const paid = Math.max(0, listed - discount);
    const id = this.#orders.size + 1;
    this.#orders.set(id, { units, paid, cancelled: false });
    this.ledger.record(id, 'sale', paid);
    return id;
  }

  /** Takes the whole order back. Returns the cents refunded. */
  cancel(orderId) {
    const order = this.#find(orderId);
    order.cancelled = true;
    this.stock.putBack(order.units);
    this.ledger.record(orderId, 'cancellation', -order.paid);
    return order.paid;
  }

  revenue() {
    return this.ledger.total();
  }

  #find(orderId) {
    const order = this.#orders.get(orderId);
    if (!order || order.cancelled) throw new RangeError(`No open order ${orderId}`);
    return order;
  }
}

module.exports = { Shop };
