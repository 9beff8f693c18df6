/** Remembers what `load(key)` resolves to. Failures are not remembered. */
class Cache {
  #load;
  #values = new Map();
  #invalidations = 0;

  constructor(load) {
    this.#load = load;
  }

  async get(key) {
    if (this.#values.has(key)) return this.#values.get(key);
    const before = this.#invalidations;
    const value = await this.#load(key);
    if (before === this.#invalidations) this.#values.set(key, value);
    return value;
  }

  /** Call this after a write. No later `get` sees a value whose load began before it. */
  invalidate(key) {
    this.#invalidations += 1;
    this.#values.delete(key);
  }
}

module.exports = { Cache };
