package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens to one channel, across reconnects. Messages arrive at most once, on an I/O thread, so they are only hints. */
@SuppressWarnings("FutureReturnValueIgnored") // The outcome shows in isListening.
public final class Subscriber {
    private static final Logger LOG = LoggerFactory.getLogger(Subscriber.class);

    private final Topology topology;
    private final String channel;
    private final Consumer<String> listener;
    private final AtomicBoolean warned = new AtomicBoolean();
    private volatile boolean refused;
    private volatile Runnable onListening = () -> {};
    private volatile @Nullable Server server;
    private volatile @Nullable StatefulRedisPubSubConnection<byte[], byte[]> confirmed;

    final ReconnectingConnection<StatefulRedisPubSubConnection<byte[], byte[]>> link;

    Subscriber(
            Dialer dialer,
            Topology topology,
            Scheduler scheduler,
            Duration patience,
            String channel,
            Consumer<String> listener) {
        this.topology = topology;
        this.channel = channel;
        this.listener = listener;
        this.link = ReconnectingConnection.pinging(
                timeout -> dial(dialer, timeout), connection -> connection, scheduler, patience, topology::suspect);
    }

    /** A cluster passes each message to all its nodes, so any primary will do. */
    private CompletableFuture<StatefulRedisPubSubConnection<byte[], byte[]>> dial(Dialer dialer, Duration timeout) {
        Optional<Failure> undiscovered = topology.undiscovered();
        if (undiscovered.isPresent()) {
            return CompletableFuture.failedFuture(undiscovered.get().toException());
        }
        Server chosen = topology.primaryOf(ThreadLocalRandom.current().nextInt(SlotHash.SLOT_COUNT));
        server = chosen;
        return dialer.dialSubscriber(chosen, timeout).thenApply(this::subscribe);
    }

    /** Leaves a server that is no longer a primary, and may be cut off from those that are. */
    void follow() {
        Server chosen = server;
        if (chosen != null && !topology.primaries().contains(chosen)) {
            link.hangUp();
        }
    }

    /** Returns whether a message published now can be expected to arrive. */
    public boolean isListening() {
        StatefulRedisPubSubConnection<byte[], byte[]> connection = confirmed;
        return connection != null && connection.isOpen();
    }

    /** Runs the task, which must not block, whenever the subscription begins, and now if it has. */
    public void whenListening(Runnable task) {
        onListening = task;
        if (isListening()) {
            task.run();
        }
    }

    /** Returns whether the user lacks the right to subscribe. */
    boolean wasRefused() {
        return refused;
    }

    private StatefulRedisPubSubConnection<byte[], byte[]> subscribe(
            StatefulRedisPubSubConnection<byte[], byte[]> connection) {
        connection.addListener(new RedisPubSubAdapter<byte[], byte[]>() {
            @Override
            public void message(byte[] from, byte[] message) {
                listener.accept(new String(message, UTF_8));
            }
        });
        connection.async().subscribe(channel.getBytes(UTF_8)).whenComplete((done, error) -> {
            refused = error != null && ErrorTranslator.isDenied(error);
            if (error == null) {
                confirmed = connection;
                onListening.run();
            } else if (ErrorTranslator.errorReply(error) != null && !warned.getAndSet(true)) {
                LOG.warn("Redis refused a subscription, so waiters, consumers and ledgers will poll, which is slower."
                        + " Allow the ACL user the channels &latchkey:* to cure this.");
            }
        });
        return connection;
    }
}
