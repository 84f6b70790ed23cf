package dev.latchkey.internal.redis;

/**
 * Stands for all the requests that may share a call.
 *
 * @param slot the slot of that call
 * @param firstKey the key with which each of the requests starts, or empty if that does not matter
 * @param isProvisional true until the sharding is discovered, after which the same keys will have another lane
 */
public record Lane(int slot, String firstKey, boolean isProvisional) implements BatchKey {
    static final Lane ALL = new Lane(0, "", false);
}
