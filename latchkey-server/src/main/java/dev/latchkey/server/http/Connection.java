package dev.latchkey.server.http;

import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/**
 * One caller's connection: what its present request is doing, when its time ends, and the memory that it has taken.
 *
 * <p>Tomcat's threads move it from state to state, one at a time. Any thread may cut it. {@code CLOSED} is final, and
 * has given everything back. It never calls {@link Connections} to cut others while it holds its own lock.
 */
final class Connection {
    enum State {
        /** Between requests. */
        IDLE,
        /** The caller has yet to send the rest of a request, or to read the rest of its answer. */
        WAITING,
        /** A thread is running the call. */
        WORKING,
        CLOSED
    }

    private final SocketChannel socket;
    private final Connections all;

    private volatile State state = State.IDLE;
    private volatile long sinceNanos = System.nanoTime();
    private volatile long deadlineNanos;
    private volatile Role role = Role.ANYONE;
    private long takenBytes;

    Connection(SocketChannel socket, Connections all) {
        this.socket = socket;
        this.all = all;
    }

    State state() {
        return state;
    }

    /** Returns the role that its latest request showed. */
    Role role() {
        return role;
    }

    /** Must be called before the request takes memory. */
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

    /** Starts a request's time, unless it is running. */
    void begin() {
        synchronized (this) {
            if (state != State.IDLE) {
                return;
            }
            sinceNanos = System.nanoTime();
            deadlineNanos = sinceNanos + all.limits().time().toNanos();
            become(State.WAITING);
        }
        all.limitUnfinished();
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
        giveBack();
        become(State.WAITING);
    }

    /** Ends the request. */
    synchronized void rest() {
        giveBack();
        sinceNanos = System.nanoTime();
        become(State.IDLE);
    }

    /** Takes some of its role's memory until the call or the request ends, and returns false if it is used up. */
    synchronized boolean take(long bytes) {
        if (state == State.CLOSED || !all.take(role, bytes)) {
            return false;
        }
        takenBytes += bytes;
        return true;
    }

    synchronized void giveBack() {
        if (takenBytes > 0) {
            all.giveBack(role, takenBytes);
            takenBytes = 0;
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
        giveBack();
        become(State.CLOSED);
    }

    private void become(State next) {
        if (state != State.CLOSED) {
            all.moved(this, state, next);
            state = next;
        }
    }
}
