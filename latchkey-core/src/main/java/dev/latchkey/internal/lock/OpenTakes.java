package dev.latchkey.internal.lock;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Keeps a slow server of a quorum from being left with a key that nobody holds.
 *
 * <p>An owner can be released while a request to take its key is still out, and the server may run the two in either
 * order, if one had to be sent again. So each such request is opened here before the owner can be released, and one that
 * ends after the release is followed by another release.
 *
 * <p>A copy that was never answered can arrive at any time, so the release must bar it. That release may not come early:
 * a renewal could meanwhile have counted the very key that it removes.
 */
final class OpenTakes {
    private final Map<String, Owner> owners = new HashMap<>();

    private static final class Owner {
        int open;
        boolean released;
        boolean straying;
    }

    synchronized void open(String owner, int takes) {
        owners.computeIfAbsent(owner, unused -> new Owner()).open += takes;
    }

    /** Returns the release that the servers are to get. */
    synchronized Release noteRelease(Release release) {
        Owner state = owners.get(release.owner());
        if (state == null) {
            return release;
        }
        state.released = true;
        forgetIfSettled(release.owner(), state);
        return new Release(release.owner(), release.terms(), release.bury() || state.straying);
    }

    /** Ends a request that was not sent after all. */
    void drop(String owner) {
        end(owner, false);
    }

    /**
     * Ends a request that was sent, and queues a release if need be.
     *
     * @param straying whether a copy may yet arrive of which the owner knows nothing. Such a request's vote did not count
     */
    @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for a minority.
    void close(LockCalls server, LockKeys keys, String owner, Terms terms, boolean straying) {
        // A fixed lease may never be released, and has no renewal to mislead.
        boolean released = end(owner, straying && terms.renewed());
        if (released || (straying && !terms.renewed())) {
            server.release(keys, new Release(owner, terms, straying));
        }
    }

    private synchronized boolean end(String owner, boolean straying) {
        Owner state = Objects.requireNonNull(owners.get(owner));
        state.open--;
        state.straying |= straying;
        forgetIfSettled(owner, state);
        return state.released;
    }

    private void forgetIfSettled(String owner, Owner state) {
        if (state.open == 0 && (state.released || !state.straying)) {
            owners.remove(owner);
        }
    }
}
