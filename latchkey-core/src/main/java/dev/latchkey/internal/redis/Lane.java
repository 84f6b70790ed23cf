package dev.latchkey.internal.redis;

/**
 * Stands for all the requests that may share a call.
 *
 * @param slot the slot of that call
 * @param firstKey the key with which each of the requests starts, or empty if that does not matter
 */
public record Lane(int slot, String firstKey) {
    static final Lane ALL = new Lane(0, "");
}
