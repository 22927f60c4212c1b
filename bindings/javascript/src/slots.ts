// Bounds the number of objects in WebAssembly memory without finalizers, which never run during synchronous code.
// The objects are a cache: a full table evicts one, and its handle recreates it if it is used again.

const EVICTED = -1;

/** The part of a handle that a table references, so that the rest can be garbage-collected. */
export interface Lease {
  index: number;
  isReferenced: boolean;
  /** Equal for objects that handles may share. */
  readonly key: string | undefined;
}

/** Assigns slot indexes, and evicts with the CLOCK algorithm. */
export class SlotTable {
  #capacity: number;
  #leases: (Lease | undefined)[] = [];
  #freeIndexes: number[] = [];
  #clockIndex = 0;

  constructor(initialCapacity: number) {
    this.#capacity = initialCapacity;
  }

  findLease(key: string): Lease | undefined {
    return this.#leases.find((lease) => lease?.key === key);
  }

  assignSlot(lease: Lease): void {
    const hasCapacity = this.#leases.length < this.#capacity;
    lease.index = this.#freeIndexes.pop() ?? (hasCapacity ? this.#leases.length : this.#evictLease());
    this.#leases[lease.index] = lease;
  }

  releaseSlot(lease: Lease): void {
    if (lease.index === EVICTED) return;
    this.#leases[lease.index] = undefined;
    this.#freeIndexes.push(lease.index);
    lease.index = EVICTED;
  }

  /** Called when an evicted object is used again, so the capacity follows the number of objects in use. */
  increaseCapacity(): void {
    this.#capacity += 1;
  }

  evictAll(): void {
    for (const lease of this.#leases) if (lease) this.releaseSlot(lease);
  }

  #evictLease(): number {
    for (;;) {
      const index = (this.#clockIndex = (this.#clockIndex + 1) % this.#leases.length);
      const lease = this.#leases[index];
      if (lease?.isReferenced) {
        lease.isReferenced = false;
      } else {
        if (lease) lease.index = EVICTED;
        return index;
      }
    }
  }
}

type SlotFiller = (index: number) => void;

/** A reference to one object in WebAssembly memory. */
export class Handle {
  readonly #table: SlotTable;
  readonly #lease: Lease;
  readonly #recreateObject: SlotFiller;

  /** `recreateObject` must restore the object's current state. Handles with the same `key` share one object. */
  constructor(table: SlotTable, createObject: SlotFiller, recreateObject = createObject, key?: string) {
    this.#table = table;
    this.#recreateObject = recreateObject;
    const sharedLease = key === undefined ? undefined : table.findLease(key);
    this.#lease = sharedLease ?? { index: EVICTED, isReferenced: false, key };
    if (!sharedLease) this.#fillSlot(createObject);
  }

  /** The object's slot index, which is valid until another object of its table is created. */
  getIndex(): number {
    const lease = this.#lease;
    if (lease.index === EVICTED) {
      this.#table.increaseCapacity();
      this.#fillSlot(this.#recreateObject);
    }
    lease.isReferenced = true;
    return lease.index;
  }

  releaseSlot(): void {
    this.#table.releaseSlot(this.#lease);
  }

  #fillSlot(fillSlot: SlotFiller): void {
    this.#table.assignSlot(this.#lease);
    try {
      fillSlot(this.#lease.index);
    } catch (error) {
      this.releaseSlot();
      throw error;
    }
  }
}
