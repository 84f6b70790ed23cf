package dev.latchkey.lab.race.strategy;

/** What is on sale in one cell of the race. Every key that the cell writes contains its name. */
public record Product(String name) {
    static final String LOCK_PREFIX = "lock:";

    /** Returns the key of the lock, which is the same under every strategy. */
    public String lockKey() {
        return LOCK_PREFIX + name;
    }

    String stockKey() {
        return name + ":stock";
    }
}
