package dev.latchkey.internal.redis.simulation;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The writes of one primary, from its start or promotion, and how far each replica has acknowledged them. */
final class ReplicationStream {
    private final World world;
    private final Map<Integer, Link> links = new LinkedHashMap<>();
    private final List<Runnable> watchers = new ArrayList<>();
    private long offset = 1;

    private static final class Link {
        long lagNanos;
        long acknowledged;
        boolean attached;
        boolean flowing;
        boolean neverInterrupted = true;
    }

    ReplicationStream(World world) {
        this.world = world;
    }

    /** Sets the state of the replica at this port. One that is attached shows in {@code INFO}, even if nothing flows. */
    void link(int port, boolean attached, boolean flowing) {
        Link link = links.computeIfAbsent(port, unused -> new Link());
        link.lagNanos = world.between(0, world.oneIn(4) ? 30 : 2);
        link.attached = attached;
        link.flowing = flowing;
        link.neverInterrupted &= flowing;
        ship(link);
    }

    /** Adds a write, and returns its offset. */
    long append() {
        offset++;
        links.values().forEach(this::ship);
        return offset;
    }

    private void ship(Link link) {
        long shipped = offset;
        if (link.flowing) {
            world.after(link.lagNanos, () -> {
                if (link.flowing) {
                    link.acknowledged = Math.max(link.acknowledged, shipped);
                    wakeWatchers();
                }
            });
        }
    }

    /** Runs the task once, at the next acknowledgement or when the primary steps down. */
    void watch(Runnable task) {
        watchers.add(task);
    }

    void wakeWatchers() {
        List<Runnable> woken = List.copyOf(watchers);
        watchers.clear();
        woken.forEach(Runnable::run);
    }

    /** Returns what {@code WAIT} would count. */
    int attachedWith(long write) {
        return count(link -> link.attached && link.acknowledged >= write);
    }

    int replicasThatGot(long write) {
        return count(link -> link.acknowledged >= write);
    }

    int replicasNeverInterrupted() {
        return count(link -> link.neverInterrupted);
    }

    private int count(Predicate<Link> condition) {
        int count = 0;
        for (Link link : links.values()) {
            count += condition.test(link) ? 1 : 0;
        }
        return count;
    }

    String info() {
        StringBuilder info = new StringBuilder("master_repl_offset:" + offset);
        info.append("\nrepl_backlog_active:").append(links.isEmpty() ? 0 : 1);
        int index = 0;
        for (Link link : links.values()) {
            if (link.attached) {
                info.append("\nslave")
                        .append(index++)
                        .append(":state=online,offset=")
                        .append(link.acknowledged);
            }
        }
        return info.toString();
    }
}
