class Ledger {
  entries = [];

  /** Money that comes in is positive. */
  record(orderId, kind, cents) {
    if (!Number.isInteger(cents)) throw new TypeError('Money is whole cents');
    this.entries.push({ orderId, kind, cents });
  }

  total() {
    return this.entries.reduce((sum, { cents }) => sum + cents, 0);
  }
}

module.exports = { Ledger };
