package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.checker.Operation.Result;
import dev.latchkey.localredis.LocalRedis;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;

/**
 * Locks that one client holds right through a fault, and that a rival then asks for. The leases that the clients compete
 * for are too short for that. One of these is renewed and, except on a quorum, another is fixed.
 */
final class ProbeLocks {
    private static final int MAX_TRIES = 3;
    private static final String FIXED = "fixed-";

    private final Client holder;
    private final Client rival;
    private final List<String> names;
    private List<Future<Result>> acquisitions = List.of();
    private final Map<String, Future<Result>> challenges = new LinkedHashMap<>();

    /** Chooses locks that are on this server. */
    ProbeLocks(Injection fault, LocalRedis server) {
        holder = fault.client();
        rival = fault.others().get(0);
        List<String> stems = fault.servers().voters().isEmpty() ? List.of("renewed-", FIXED) : List.of("renewed-");
        names = stems.stream()
                .map(stem -> Servers.nameOn(
                        server, Injection.LOCK_PREFIX, stem + fault.step().number()))
                .toList();
    }

    List<String> names() {
        return names;
    }

    void acquire() {
        beginAcquiring();
        acquisitions.forEach(holder.jvm()::await);
    }

    void beginAcquiring() {
        acquisitions = names.stream().map(lock -> ask(holder, lock)).toList();
    }

    /** Lets the rival ask, without waiting for the answer. */
    void challenge() {
        names.forEach(lock -> challenges.put(lock, ask(rival, lock)));
    }

    /** Waits until Redis has answered the rival, and releases whatever either has. */
    void finish() {
        acquisitions.forEach(holder.jvm()::await);
        challenges.forEach((lock, challenge) -> {
            Result result = rival.jvm().await(challenge);
            for (int tries = 1; tries < MAX_TRIES && result == Result.UNAVAILABLE; tries++) {
                result = rival.jvm().await(ask(rival, lock));
            }
            holder.api().release(lock);
            rival.api().release(lock);
        });
    }

    private static Future<Result> ask(Client client, String lock) {
        return client.api().acquire(lock, lock.startsWith(FIXED));
    }
}
