package dev.latchkey.localredis;

import java.util.ArrayList;
import java.util.List;

/**
 * Several Redis servers on loopback that start, heal and end together. Kill, freeze and restart them through
 * {@link #servers()}. Each logs its writes to a file, so {@link LocalRedis#restart()} brings it back with its data, and
 * {@link LocalRedis#restartEmpty()} without.
 *
 * <p>Let one thread at a time cause and heal faults; others may ask questions meanwhile. A method that waits throws
 * {@link IllegalStateException}, with what was still wrong, when its time is up or its thread is interrupted.
 */
public abstract sealed class LocalTopology implements AutoCloseable permits LocalServers, ReplicatedTopology {
    private final List<LocalRedis> servers = new ArrayList<>();
    private final List<LocalRedis> processes = new ArrayList<>();

    LocalTopology() {}

    /** The servers that hold data, in an order that never changes. */
    public final List<LocalRedis> servers() {
        return List.copyOf(servers);
    }

    /** Ends every fault: thaws what is frozen, restarts what is killed, and then waits as {@link #awaitHealthy} does. */
    public void heal() {
        processes.forEach(this::heal);
        awaitHealthy();
    }

    /** Ends one server's faults, and does not wait for the others to notice. */
    public void heal(LocalRedis server) {
        if (!processes.contains(server)) {
            throw notAMember(server);
        }
        server.revive();
    }

    /**
     * Waits until every server answers, all agree on their roles, and each replica has acknowledged a new write.
     *
     * @throws IllegalStateException at once if a fault has not been healed
     */
    public void awaitHealthy() {
        processes.forEach(LocalTopology::requireRunning);
    }

    /** Kills the servers and deletes their folders. A second call does nothing. */
    @Override
    public void close() {
        processes.forEach(LocalRedis::close);
    }

    /** A killed process loses nothing that it has handed to the kernel, so these servers need no fsync. */
    static LocalRedis.Builder loggingWrites() {
        return LocalRedis.builder().config("appendonly", "yes").config("appendfsync", "no");
    }

    static void requireRunning(LocalRedis server) {
        Poller.check(server.isRunning(), server + " is killed or frozen; heal it first");
    }

    static void requireBetween(String what, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(what + " must be from " + least + " to " + most + ", not " + value);
        }
    }

    final void requireServer(LocalRedis server) {
        if (!servers.contains(server)) {
            throw notAMember(server);
        }
    }

    private static IllegalArgumentException notAMember(LocalRedis server) {
        return new IllegalArgumentException(server + " is not one of this topology's servers()");
    }

    final LocalRedis startServer(LocalRedis.Builder builder) {
        LocalRedis server = startProcess(builder);
        servers.add(server);
        return server;
    }

    final LocalRedis startProcess(LocalRedis.Builder builder) {
        LocalRedis process = builder.start();
        processes.add(process);
        return process;
    }

    /** Runs the steps that start the servers, and leaves none behind if one fails. */
    final void launch(Runnable steps) {
        try {
            steps.run();
            awaitHealthy();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }
}
