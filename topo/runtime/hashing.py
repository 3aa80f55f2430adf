"""The one hash table of the kernels: open addressing with linear probing.

A table is two arrays. `keys` lists the distinct integer keys. `slots` has a power of two for its
length, starts as zeros, and holds 1 + the place of a key in `keys`. It must never fill up.
"""

import numpy as np

from topo.runtime.arrays import Array, Int32s, Int64s
from topo.runtime.jit import kernel

_MULTIPLIER = 0x2545F4914F6CDD1D


def new_slots(count: int) -> Int32s:
    """Return empty slots for up to this many keys."""
    return np.zeros(2 << count.bit_length(), np.int32)


@kernel
def scramble(key: int) -> int:
    """Hash a key cheaply to 40 bits, which are good enough to choose a slot."""
    key *= _MULTIPLIER
    return ((key ^ (key >> 32)) * _MULTIPLIER) >> 24


@kernel(borrows=True)
def find_slot(slots: Int32s, keys: Array, key: int) -> int:
    """Return the slot that holds 1 + the key's place, or else the free slot where it belongs."""
    mask = len(slots) - 1
    slot = scramble(key) & mask
    while slots[slot] and keys[slots[slot] - 1] != key:
        slot = (slot + 1) & mask
    return slot


@kernel(borrows=True)
def remove(slots: Int32s, keys: Array, key: int) -> None:
    """Free a key's slot, and place again the keys whose probes may have passed over it."""
    mask, slot = len(slots) - 1, find_slot(slots, keys, key)
    slots[slot] = 0
    while slots[(slot + 1) & mask]:
        slot = (slot + 1) & mask
        moved, slots[slot] = slots[slot], 0
        slots[find_slot(slots, keys, keys[moved - 1])] = moved


@kernel
def group(keys: Int64s) -> tuple[Int32s, Int64s, Int32s]:
    """Number the distinct keys as they come. Return the slots, those keys and the numbers."""
    slots, distinct = np.zeros(256, np.int32), np.empty(len(keys), np.int64)
    groups, count = np.empty(len(keys), np.int32), 0
    for row in range(len(keys)):
        slot = find_slot(slots, distinct, keys[row])
        if not slots[slot]:
            distinct[count] = keys[row]
            count += 1
            slots[slot] = count
        groups[row] = slots[slot] - 1
        if 3 * count > len(slots):
            slots = np.zeros(4 * len(slots), np.int32)
            for k in range(count):
                slots[find_slot(slots, distinct, distinct[k])] = k + 1
    return slots, distinct[:count], groups
