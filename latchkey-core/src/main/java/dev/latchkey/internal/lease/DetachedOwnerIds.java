package dev.latchkey.internal.lease;

import java.security.SecureRandom;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The owner ids of detached leases. They have the form of {@link OwnerIds}, with one {@link #CLIENT} for all and a random
 * serial. Redis makes a holder's id from the waiter's, by adding the digest of the lease's id, its token and its length to the
 * tag.
 */
public final class DetachedOwnerIds {
    /** Stands where a client's id would, so that what scripts send to such an owner reaches every client. */
    public static final String CLIENT = "d";

    /** What a waiter's id has in it. */
    public static final String WAITER_TAG = ":detached:";

    /** The Lua format that makes a holder's tag. */
    public static final String HOLDER_LUA_FORMAT = ":detached-%s-%s-%s:";

    /** The Lua pattern that finds a holder's digest, token and lease in milliseconds. */
    public static final String HOLDER_LUA_PATTERN = ":detached%-(%x+)%-(%d+)%-(%d+):";

    private static final Pattern HOLDER_TAG = Pattern.compile(":detached-(\\p{XDigit}+)-\\d+-\\d+:");
    private static final SecureRandom SERIALS = new SecureRandom();

    private DetachedOwnerIds() {}

    /** Returns a new id for a waiter. */
    public static String newWaiter() {
        return OwnerIds.of(CLIENT, SERIALS.nextLong(Long.MAX_VALUE), WAITER_TAG);
    }

    /** Returns the digest in this owner id, if it is a detached lease's. */
    public static Optional<String> digestOf(String owner) {
        return HOLDER_TAG.matcher(owner).results().findFirst().map(tag -> tag.group(1));
    }
}
