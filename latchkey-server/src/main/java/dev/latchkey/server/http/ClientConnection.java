package dev.latchkey.server.http;

import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/**
 * One caller's connection: the state of its present request, its deadline, and the memory that it has reserved.
 *
 * <p>A request takes it from {@code IDLE} through {@code WAITING}, {@code WORKING} and {@code WAITING} back to {@code
 * IDLE}, with a spell as {@code QUEUED} after its first bytes. The workers make these changes, one at a time.
 * Any thread may cut it. {@code CLOSED} is final, and holds
 * no memory. It never asks its {@link Owner} to cut others while it holds its own lock, so two connections cannot
 * deadlock.
 */
final class ClientConnection {
    enum State {
        /** Between requests. */
        IDLE,
        /** The caller has yet to send the rest of a request, or to read the rest of its answer. */
        WAITING,
        /** A request waits in the {@link Backlog}, unparsed. */
        QUEUED,
        /** The call is running, or its answer is pending. */
        WORKING,
        CLOSED
    }

    /** Keeps the counts and the memory that all connections share. */
    interface Owner {
        Limits limits();

        /** Is called under the connection's lock, so it must not touch other connections. */
        void stateChanged(ClientConnection connection, State from, State to);

        /** Cuts other connections if too many requests are unfinished. Is called without the connection's lock. */
        void limitUnfinished();

        /** Returns false if the role's memory is used up. */
        boolean reserveMemory(Role role, long bytes);

        void releaseMemory(Role role, long bytes);
    }

    private final SocketChannel socket;
    private final Owner owner;

    private volatile State state = State.IDLE;
    private volatile long sinceNanos = System.nanoTime();
    private volatile long deadlineNanos;
    private volatile Role role = Role.ANYONE;
    private volatile boolean order;
    private long reservedBytes;

    ClientConnection(SocketChannel socket, Owner owner) {
        this.socket = socket;
        this.owner = owner;
    }

    State state() {
        return state;
    }

    /** Returns the role that its latest request showed. */
    Role role() {
        return role;
    }

    /** Must be called before the request reserves memory. */
    void setRole(Role role) {
        this.role = role;
    }

    /** Returns when its request began, or when it became idle. */
    long sinceNanos() {
        return sinceNanos;
    }

    Duration timeLeft() {
        return Duration.ofNanos(deadlineNanos - System.nanoTime());
    }

    /** Checks and cuts in one step, so that one request's limit never ends the next. */
    synchronized void cutIfOverdue() {
        if ((state == State.WAITING || state == State.WORKING) && timeLeft().isNegative()) {
            cut();
        }
    }

    /** Starts the time limit of a new request. Does nothing during a request. */
    void beginRequest() {
        synchronized (this) {
            if (state != State.IDLE) {
                return;
            }
            order = false;
            sinceNanos = System.nanoTime();
            deadlineNanos = sinceNanos + owner.limits().time().toNanos();
            become(State.WAITING);
        }
        owner.limitUnfinished();
    }

    /** Returns whether its present request has been queued as an order. */
    boolean isOrder() {
        return order;
    }

    void markAsOrder() {
        order = true;
    }

    synchronized void enterQueue() {
        become(State.QUEUED);
    }

    void leaveQueue() {
        synchronized (this) {
            become(State.WAITING);
        }
        owner.limitUnfinished();
    }

    synchronized void extend(Duration more) {
        deadlineNanos += more.toNanos();
    }

    /** Returns false if it has been cut, and the call must not run. */
    synchronized boolean startWork() {
        become(State.WORKING);
        return state == State.WORKING;
    }

    synchronized void endWork() {
        releaseMemory();
        become(State.WAITING);
    }

    /** Ends the request. */
    synchronized void endRequest() {
        releaseMemory();
        sinceNanos = System.nanoTime();
        become(State.IDLE);
    }

    /** Reserves some of its role's memory until the call or the request ends. Returns false if none is left. */
    synchronized boolean reserveMemory(long bytes) {
        if (state == State.CLOSED || !owner.reserveMemory(role, bytes)) {
            return false;
        }
        reservedBytes += bytes;
        return true;
    }

    synchronized void releaseMemory() {
        if (reservedBytes > 0) {
            owner.releaseMemory(role, reservedBytes);
            reservedBytes = 0;
        }
    }

    /** Cuts it, unless its call has begun to run meanwhile. */
    synchronized void evict() {
        if (state != State.WORKING) {
            cut();
        }
    }

    /** Ends the stream both ways. Tomcat then closes the socket on a thread of its own, as if the caller had gone. */
    void cut() {
        closed();
        try {
            // The kernel would otherwise keep what the caller has not read.
            socket.setOption(StandardSocketOptions.SO_LINGER, 0);
            socket.shutdownOutput().shutdownInput();
        } catch (IOException alreadyClosed) {
            // Tomcat or the caller was first.
        }
    }

    synchronized void closed() {
        releaseMemory();
        become(State.CLOSED);
    }

    private void become(State next) {
        if (state != State.CLOSED) {
            owner.stateChanged(this, state, next);
            state = next;
        }
    }
}
