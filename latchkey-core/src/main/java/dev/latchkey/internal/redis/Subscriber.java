package dev.latchkey.internal.redis;

import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import dev.latchkey.internal.redis.connection.ReconnectingConnection;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens to one channel, across reconnects. Messages arrive at most once, on an I/O thread, so they are only hints. */
@SuppressWarnings("FutureReturnValueIgnored") // The outcome shows in isListening.
public final class Subscriber {
    private static final Logger LOG = LoggerFactory.getLogger(Subscriber.class);

    private final Supplier<? extends Router> router;
    private final String channel;
    private final Consumer<String> listener;
    private final ReconnectingConnection<Connection.PubSub> connection;
    private final AtomicBoolean warned = new AtomicBoolean();
    private volatile boolean refused;
    private volatile Runnable onListening = () -> {};
    private volatile @Nullable Server server;
    private volatile @Nullable Connection confirmed;

    /** Opens nothing until {@link #start}. */
    public Subscriber(
            Supplier<? extends Router> router,
            Scheduler scheduler,
            Duration timeout,
            String channel,
            Consumer<String> listener) {
        this.router = router;
        this.channel = channel;
        this.listener = listener;
        this.connection = ReconnectingConnection.pinging(
                this::dial, open -> open, scheduler, timeout, () -> router.get().suspect());
    }

    /** Connects and subscribes in the background. */
    public void start() {
        connection.start();
    }

    /** A cluster passes each message to all its nodes, so any primary will do. */
    private CompletableFuture<Connection.PubSub> dial(Duration timeout) {
        Router present = router.get();
        Optional<Failure> undiscovered = present.undiscovered();
        if (undiscovered.isPresent()) {
            return CompletableFuture.failedFuture(undiscovered.get().toException());
        }
        Server chosen = present.primaryOf(ThreadLocalRandom.current().nextInt(Slots.COUNT));
        server = chosen;
        return chosen.dialPubSub(timeout).thenApply(this::subscribe);
    }

    /** Leaves a server that is no longer a primary, and may be cut off from those that are. */
    public void followPrimaries() {
        Server chosen = server;
        if (chosen != null && !router.get().primaries().contains(chosen)) {
            connection.dropCurrent();
        }
    }

    /** Returns whether a message published now can be expected to arrive. */
    public boolean isListening() {
        Connection open = confirmed;
        return open != null && open.isOpen();
    }

    /** Runs the task, which must not block, whenever the subscription begins, and now if it has. */
    public void whenListening(Runnable task) {
        onListening = task;
        if (isListening()) {
            task.run();
        }
    }

    /** Returns whether the user lacks the right to subscribe. */
    public boolean wasRefused() {
        return refused;
    }

    private Connection.PubSub subscribe(Connection.PubSub open) {
        open.subscribe(channel, listener).whenComplete((done, error) -> {
            ErrorReply reply = error == null ? null : ErrorReply.of(error);
            refused = error != null && ErrorReply.isDenied(error);
            if (error == null) {
                confirmed = open;
                onListening.run();
            } else if (reply != null && reply.isTransient()) {
                connection.dropIf(open::equals); // The next heartbeat dials and subscribes again.
            } else if (reply != null && !warned.getAndSet(true)) {
                LOG.warn("Redis refused a subscription, so waiters, consumers and ledgers will poll, which is slower."
                        + " Allow the ACL user the channels &latchkey:* to cure this.");
            }
        });
        return open;
    }

    /** Stops listening. The future completes when the connection has closed. */
    public CompletableFuture<?> close() {
        return connection.close();
    }
}
