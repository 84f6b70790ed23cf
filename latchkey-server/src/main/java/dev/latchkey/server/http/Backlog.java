package dev.latchkey.server.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/**
 * The tasks that wait for one of the {@link Workers}, and the places for orders in flight. It decides which task runs
 * next. It reads no clock and is not thread-safe.
 *
 * <p>A request that Tomcat has parsed takes about 150 KB until it is answered, and one that it has not costs nothing
 * beyond its connection. So an order waits here unparsed, and is let go only when a place is free that no order ahead of
 * it may still claim. It is also let go, to be refused unless a place is free by then, when it has waited for {@link
 * Limits#queueTime}, when no order has got a place for that long, or when more than {@link Limits#queued} wait.
 *
 * <p>The calls that orders make to the engine are gathered, and started in one task when the workers have nothing else to
 * do, when there are {@link #MAX_GATHERED}, or when the first has waited for {@link #MAX_GATHER_NANOS}.
 */
final class Backlog {
    static final int MAX_GATHERED = 32;
    static final long MAX_GATHER_NANOS = MILLISECONDS.toNanos(5);

    /** {@code FIRST} goes ahead of the others, which take turns. */
    enum Lane {
        /** Short tasks that free memory or find a request's lane. */
        FIRST,
        /** Everything but orders, which therefore never waits behind a rush. */
        OTHER,
        /** Further bytes of an order, which has had its wait and takes up memory. */
        BEGUN_ORDER,
        NEW_ORDER
    }

    /** A task, and when its request began. It is equal only to itself. */
    static final class Task {
        private final Lane lane;
        private final long sinceNanos;
        private final Runnable work;

        Task(Lane lane, long sinceNanos, Runnable work) {
            this.lane = lane;
            this.sinceNanos = sinceNanos;
            this.work = work;
        }

        void run() {
            work.run();
        }
    }

    private final Deque<Task> first = new ArrayDeque<>();
    private final Deque<Task> others = new ArrayDeque<>();
    private final Deque<Task> begunOrders = new ArrayDeque<>();
    private final Deque<Task> newOrders = new ArrayDeque<>();
    private final List<Deque<Task>> takingTurns = List.of(others, begunOrders, newOrders);
    private final List<Task> runningOrders = new ArrayList<>();
    private final Executor batch;
    private final long queueNanos;
    private final int maxQueued;

    private List<Runnable> gathered = new ArrayList<>();
    private long gatheredSinceNanos;
    private int turn;
    private int freePlaces;
    private long lastPlacedNanos;

    Backlog(int places, Limits limits, Executor batch) {
        this.batch = batch;
        freePlaces = places;
        queueNanos = limits.queueTime().toNanos();
        maxQueued = limits.queued();
    }

    void add(Task task) {
        Deque<Task> lane = switch (task.lane) {
            case FIRST -> first;
            case OTHER -> others;
            case BEGUN_ORDER -> begunOrders;
            case NEW_ORDER -> newOrders;
        };
        lane.add(task);
    }

    void gather(Runnable call, long nowNanos) {
        if (gathered.isEmpty()) {
            gatheredSinceNanos = nowNanos;
        }
        gathered.add(call);
    }

    /** A worker is alone if no other is at work, and so none is about to gather more. */
    boolean hasTaskToRun(long nowNanos, boolean alone) {
        return (alone && !gathered.isEmpty())
                || isGatheringOver(nowNanos)
                || !first.isEmpty()
                || !others.isEmpty()
                || mayRun(begunOrders, nowNanos)
                || mayRun(newOrders, nowNanos);
    }

    boolean hasOrders() {
        return !begunOrders.isEmpty() || !newOrders.isEmpty();
    }

    /** Returns whether an order that began before that time waits here, or is still being read. */
    boolean hasOrderFromBefore(long nanos) {
        return Stream.of(newOrders, begunOrders, runningOrders)
                .flatMap(tasks -> tasks.stream())
                .anyMatch(task -> isOrder(task) && task.sinceNanos - nanos < 0);
    }

    /** Returns the task that {@link #hasTaskToRun} has just promised. Pass it to {@link #finished} afterwards. */
    Task take(long nowNanos) {
        if (isGatheringOver(nowNanos)) {
            return takeGathered();
        }
        Task task = first.poll();
        for (int tried = 0; task == null && tried < takingTurns.size(); tried++) {
            turn = (turn + 1) % takingTurns.size();
            if (mayRun(takingTurns.get(turn), nowNanos)) {
                task = takingTurns.get(turn).poll();
            }
        }
        if (task == null) {
            return takeGathered();
        } else if (isOrder(task)) {
            runningOrders.add(task);
        }
        return task;
    }

    void finished(Task task) {
        if (isOrder(task)) {
            runningOrders.remove(task);
        }
    }

    /** Returns false if all places are taken. */
    boolean takePlace(long nowNanos) {
        if (freePlaces == 0) {
            return false;
        }
        freePlaces--;
        lastPlacedNanos = nowNanos;
        return true;
    }

    void freePlace() {
        freePlaces++;
    }

    private boolean isGatheringOver(long nowNanos) {
        return gathered.size() >= MAX_GATHERED
                || (!gathered.isEmpty() && nowNanos - gatheredSinceNanos >= MAX_GATHER_NANOS);
    }

    private Task takeGathered() {
        List<Runnable> calls = gathered;
        gathered = new ArrayList<>();
        return new Task(Lane.FIRST, 0, () -> batch.execute(() -> calls.forEach(Runnable::run)));
    }

    private boolean mayRun(Deque<Task> lane, long nowNanos) {
        Task oldest = lane.peek();
        if (oldest == null) {
            return false;
        }
        return !isOrder(oldest)
                || freePlaces > runningOrders.size()
                || lane.size() > maxQueued
                || nowNanos - oldest.sinceNanos >= queueNanos
                || (freePlaces == 0 && nowNanos - lastPlacedNanos >= queueNanos);
    }

    private static boolean isOrder(Task task) {
        return task.lane == Lane.BEGUN_ORDER || task.lane == Lane.NEW_ORDER;
    }
}
