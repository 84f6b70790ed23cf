package dev.latchkey.localredis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A TCP proxy in front of a Redis on loopback, which misbehaves on request as a network does. It starts healthy.
 * Faults add up, and last until {@link #heal()}. Thread-safe.
 */
public final class FaultProxy implements AutoCloseable {
    private static final Duration MAX_DELAY = Duration.ofHours(1);
    private static final int MAX_PORT = 65_535;
    private static final int BACKLOG = 511;
    private static final int CONNECT_TIMEOUT_MILLIS = 1_000;

    private final int redisPort;
    private final ServerSocket listener;
    private final Faults faults = new Faults();
    private final Set<ProxiedConnection> connections = ConcurrentHashMap.newKeySet();

    private FaultProxy(int redisPort) throws IOException {
        this.redisPort = redisPort;
        this.listener = new ServerSocket(0, BACKLOG, Loopback.address(0).getAddress());
    }

    /** Starts a proxy, on a free loopback port, to the given port of 127.0.0.1. */
    public static FaultProxy to(int port) {
        if (port < 1 || port > MAX_PORT) {
            throw new IllegalArgumentException("A port is from 1 to " + MAX_PORT + ", not " + port);
        }
        try {
            FaultProxy proxy = new FaultProxy(port);
            DaemonThreads.start("fault-proxy-" + proxy.port(), proxy::acceptClients);
            return proxy;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot listen on " + Loopback.HOST, e);
        }
    }

    /** The {@code redis://} URL that leads through this proxy, without a password. */
    public String url() {
        return "redis://" + Loopback.HOST + ":" + port();
    }

    /** The port on 127.0.0.1 that this proxy listens on. */
    public int port() {
        return listener.getLocalPort();
    }

    /** Adds up to an hour to each round trip, by delaying replies. The delays of pipelined commands overlap. */
    public void delay(Duration roundTrip) {
        if (roundTrip.isNegative() || roundTrip.compareTo(MAX_DELAY) > 0) {
            throw new IllegalArgumentException("A delay is from zero to one hour, not " + roundTrip);
        }
        faults.delay(roundTrip.toNanos());
    }

    /**
     * Lets the next request that contains {@code text} reach Redis, swallows its reply and then cuts that connection.
     * The match is case-sensitive; an empty text matches any request.
     */
    public Interception dropReply(String text) {
        return faults.arm(new Interception(Interception.Kind.DROP_REPLY, text));
    }

    /**
     * Holds back the next request that contains {@code text}, and whatever follows it on its connection, until
     * {@link Interception#release()}.
     */
    public Interception holdRequest(String text) {
        return faults.arm(new Interception(Interception.Kind.HOLD_REQUEST, text));
    }

    /** Closes every open connection. New ones still work. */
    public synchronized void cut() {
        connections.forEach(ProxiedConnection::cut);
    }

    /** Stalls all traffic, on new connections too, and closes nothing. What was sent arrives after {@link #heal()}. */
    public void silence() {
        faults.silence();
    }

    /**
     * Makes the open connections silent for good, as a peer that has vanished does: their traffic is discarded, and
     * neither side learns when the other closes. New connections work.
     */
    public synchronized void silenceExisting() {
        connections.forEach(ProxiedConnection::abandon);
    }

    /** Resets each new connection at once. Open ones go on; add {@link #cut()} for a full outage. */
    public void refuse() {
        faults.refuse();
    }

    /** Ends delay, silence and refusal, releases held requests, and disarms interceptions that have caught nothing. */
    public void heal() {
        faults.clear();
    }

    /** Stops listening and closes every connection. Held requests are discarded. */
    @Override
    public synchronized void close() {
        Closeables.closeQuietly(listener);
        connections.forEach(ProxiedConnection::close);
        connections.clear();
        faults.clear();
    }

    private void acceptClients() {
        while (!listener.isClosed()) {
            try {
                admit(listener.accept());
            } catch (IOException e) {
                // Either the listener was closed, which ends the loop, or one client left before it was accepted.
            }
        }
    }

    private synchronized void admit(Socket client) throws IOException {
        if (faults.isRefusing() || listener.isClosed()) {
            reset(client);
            return;
        }
        Socket redis = new Socket();
        try {
            client.setTcpNoDelay(true);
            redis.setTcpNoDelay(true);
            redis.connect(Loopback.address(redisPort), CONNECT_TIMEOUT_MILLIS);
        } catch (IOException e) {
            redis.close();
            reset(client);
            return;
        }
        ProxiedConnection connection = new ProxiedConnection(client, redis, faults);
        connections.add(connection);
        connection.start(connections::remove);
    }

    private static void reset(Socket client) throws IOException {
        try (client) {
            client.setSoLinger(true, 0);
        }
    }
}
