package dev.latchkey.internal.redis;

import dev.latchkey.internal.redis.connection.ReconnectingConnection;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** One {@link Route} to each primary, opened and closed as the primaries change. Safe for many threads. */
@SuppressWarnings("FutureReturnValueIgnored") // Connections close in the background.
public final class Routes {
    private final ExaminedConnection.Opener opener;
    private final Supplier<? extends Router> router;
    private final Scheduler scheduler;
    private final Duration timeout;
    private final Map<Server, Route> byServer = new ConcurrentHashMap<>();
    private volatile boolean closed;

    /**
     * Opens nothing yet.
     *
     * @param router gives the present router, which changes until Redis has first answered
     * @param timeout for a call, and for how long a connection may be silent
     */
    public Routes(
            ExaminedConnection.Opener opener,
            Supplier<? extends Router> router,
            Scheduler scheduler,
            Duration timeout) {
        this.opener = opener;
        this.router = router;
        this.scheduler = scheduler;
        this.timeout = timeout;
    }

    /** Returns the present router. */
    public Router router() {
        return router.get();
    }

    Scheduler scheduler() {
        return scheduler;
    }

    Duration timeout() {
        return timeout;
    }

    /** Returns the connection to this server, and starts to dial if there was none. */
    public ReconnectingConnection<ExaminedConnection> connectionTo(Server server) {
        return to(server).connection();
    }

    Route to(Server server) {
        Route route = byServer.get(server);
        if (route != null) {
            return route;
        }
        Route made = new Route(server, opener, scheduler, timeout, () -> router().suspect());
        Route raced = byServer.putIfAbsent(server, made);
        if (raced != null) {
            return raced;
        }
        if (closed) {
            made.connection().close();
        } else {
            made.connection().start();
        }
        return made;
    }

    /** Connects to new primaries, and hangs up on former ones so that their unanswered calls go to the successors. */
    public void followPrimaries() {
        Set<Server> primaries = router().primaries();
        for (Route route : List.copyOf(byServer.values())) {
            if (!primaries.contains(route.server()) && byServer.remove(route.server(), route)) {
                route.connection().close();
            }
        }
        primaries.forEach(this::to);
    }

    /** Hangs up on the process that had this incarnation's address before it, so that unanswered calls are sent again. */
    public void dropPredecessorOf(Incarnation successor) {
        Route route = byServer.get(successor.server());
        if (route != null) {
            route.connection().dropIf(open -> !open.incarnation().equals(successor));
        }
    }

    /** The future completes when the connections have closed. */
    CompletableFuture<?> close() {
        closed = true;
        return CompletableFuture.allOf(byServer.values().stream()
                .map(route -> route.connection().close())
                .toArray(CompletableFuture<?>[]::new));
    }
}
