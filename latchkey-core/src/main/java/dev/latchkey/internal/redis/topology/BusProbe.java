package dev.latchkey.internal.redis.topology;

import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Sharding;
import dev.latchkey.internal.redis.Subscriber;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;

/**
 * Finds out when each primary last reached a given one over the cluster bus. They ping each other only every few seconds, but pass on
 * a published message at once. So the client publishes on each, and listens on the given one.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A message that does not arrive just casts no vote.
final class BusProbe {
    private static final Duration TIMEOUT = Duration.ofSeconds(1);
    private static final long RECHECK_NANOS = Duration.ofSeconds(5).toNanos();

    private final Scheduler scheduler;
    private final String channel = Keys.NAMESPACE + "probe:" + UUID.randomUUID();
    private final Map<Server, Listening> listening = new HashMap<>();

    /** When to ask each server again whether it lets this user publish: never, once it has. */
    private final Map<Server, Long> recheckNanos = new ConcurrentHashMap<>();

    private boolean closed;

    /** When the last message to arrive from each sender, by name, was sent. */
    private record Listening(Subscriber subscriber, Map<String, Long> sentNanos) {}

    BusProbe(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    void publish(Server sender, Connection connection) {
        String message = scheduler.nowNanos() + " " + sender.name();
        connection.send(Command.of(Command.Name.PUBLISH, channel, message)).whenComplete((receivers, error) -> {
            if (error == null || ErrorReply.isDenied(error)) {
                recheckNanos.put(sender, error == null ? Scheduler.NEVER : scheduler.nowNanos() + RECHECK_NANOS);
            }
        });
    }

    /** Publishes if that is not known to be allowed, so that a missing right shows before a partition does. */
    void checkRights(Server sender, Connection connection) {
        if (scheduler.nowNanos() >= recheckNanos.getOrDefault(sender, Long.MIN_VALUE)) {
            publish(sender, connection);
        }
    }

    boolean isDeniedBy(Server sender) {
        return recheckNanos.getOrDefault(sender, Scheduler.NEVER) != Scheduler.NEVER;
    }

    /**
     * Starts to listen on the primary if need be, and returns when each sender last reached it. Without channel rights
     * that cannot be known, and every sender counts as having reached it.
     */
    ToLongFunction<Server> reachedNanos(Server primary) {
        Listening on;
        boolean isNew;
        synchronized (this) {
            isNew = !closed && !listening.containsKey(primary);
            on = listening.computeIfAbsent(primary, this::listen);
        }
        if (isNew) {
            on.subscriber().start();
        }
        return sender -> isDeniedBy(sender) || on.subscriber().wasRefused()
                ? Scheduler.NEVER
                : on.sentNanos().getOrDefault(sender.name(), Majority.NO_VOTE);
    }

    private Listening listen(Server primary) {
        Map<String, Long> sentNanos = new ConcurrentHashMap<>();
        Consumer<String> note = message -> {
            String[] timeAndSender = message.split(" ", 2);
            sentNanos.merge(timeAndSender[1], Long.parseLong(timeAndSender[0]), Math::max);
        };
        return new Listening(
                new Subscriber(() -> new SingleAddress(primary, Sharding.CLUSTER), scheduler, TIMEOUT, channel, note),
                sentNanos);
    }

    /** Hangs up everywhere, and returns the connections that are closing. */
    List<? extends CompletableFuture<?>> stopListening(boolean forGood) {
        List<Listening> all;
        synchronized (this) {
            closed |= forGood;
            all = List.copyOf(listening.values());
            listening.clear();
        }
        return all.stream().map(on -> on.subscriber().close()).toList();
    }
}
