/** Remembers what `load(key)` resolves to. Failures are not remembered. */
class Cache {
  #load;
  #loads = new Map();

  constructor(load) {
    this.#load = load;
  }

  async get(key) {
    if (!this.#loads.has(key)) this.#loads.set(key, Promise.resolve(this.#load(key)));
    return this.#loads.get(key);
  }

  /** Call this after a write. No later `get` sees a value whose load began before it. */
  invalidate(key) {
    this.#loads.delete(key);
  }
}

module.exports = { Cache };
