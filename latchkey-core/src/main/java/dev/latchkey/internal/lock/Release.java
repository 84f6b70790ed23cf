package dev.latchkey.internal.lock;

/**
 * Ends an owner id in Redis: deletes the key if it is this owner's, and takes the owner out of the queue.
 *
 * @param bury whether a claim of this owner may still be on its way, and must be refused when it arrives
 */
record Release(String owner, Terms terms, boolean bury) {}
