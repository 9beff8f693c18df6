/** Remembers what `load(key)` resolves to. Failures are not remembered. */
class Cache {
  #load;
  #loads = new Map();

  constructor(load) {
    this.#load = load;
  }

  async get(key) {
    if (!this.#loads.has(key)) this.#loads.set(key, Promise.resolve(this.#load(key)));
    const loading = this.#loads.get(key);
    try {
      return await loading;
    } catch (error) {
      if (this.#loads.get(key) === loading) this.#loads.delete(key);
      throw error;
    }
  }

  /** Call this after a write. No later `get` sees a value whose load began before it. */
  invalidate(key) {
    this.#loads.delete(key);
  }
}

module.exports = { Cache };
