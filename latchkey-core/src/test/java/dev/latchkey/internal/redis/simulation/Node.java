package dev.latchkey.internal.redis.simulation;

import static dev.latchkey.internal.redis.simulation.World.millis;

import java.util.ArrayList;
import java.util.List;

/** One Redis server or Sentinel: its process, its role and its clock. Faults set the fields that are not private. */
final class Node {
    static final long NEVER = Long.MAX_VALUE;
    /** The grace period that the manual promises. */
    private static final long GRACE_NANOS = millis(2_500);

    final int port;
    boolean hasScript;
    /** The value of the grace marker, or null. */
    Marker marker;
    /** The error code with which it refuses scripts, or null. */
    Milestone refusal;
    /** Since when it has been cut off from the other servers. Clients still reach it. */
    long isolatedNanos = NEVER;
    /** Until when it takes nothing from its primary, although it is attached. */
    long laggingUntilNanos;

    long detachedUntilNanos;
    long proxyFailingUntilNanos;

    private final World world;
    private final List<Runnable> clientKillers = new ArrayList<>();
    private final double clockRate;
    private long clockOffsetNanos;
    private long startedMillis;
    private long downNanos = NEVER;
    private int starts;
    private int promotions;
    private boolean promoted;
    private ReplicationStream stream;
    private long reignStartNanos = -GRACE_NANOS * 2;
    private long steppedForwardNanos;

    record Marker(String runId, String promotionId, long graceEndMillis, long fullEndMillis) {}

    Node(World world, int port) {
        this.world = world;
        this.port = port;
        clockRate = 1 + (world.below(21) - 10) / 1000.0;
        clockOffsetNanos = millis(1_700_000_000_000L) + world.between(0, 60_000);
        startedMillis = clockMillis() - 3_600_000;
        hasScript = world.oneIn(2);
    }

    long clockMillis() {
        return (clockOffsetNanos + (long) (world.now() * clockRate)) / 1_000_000;
    }

    void stepClock(long nanos) {
        clockOffsetNanos += nanos;
        steppedForwardNanos += Math.max(0, nanos);
    }

    boolean hasSteppedForward() {
        return steppedForwardNanos > 0;
    }

    /**
     * Returns how long ago its grace period could first have ended, which is negative during it. Clients agree on the end
     * by the server's clock, so a clock that runs fast or steps forward may shorten it by that much.
     */
    long sinceGraceNanos() {
        long elapsedNanos = (long) ((world.now() - reignStartNanos) * Math.max(1, clockRate));
        return elapsedNanos + steppedForwardNanos + millis(1) - GRACE_NANOS;
    }

    boolean isUp() {
        return downNanos == NEVER;
    }

    boolean isIsolated() {
        return isolatedNanos != NEVER;
    }

    /** Returns when the other servers last heard from it. */
    long lastHeardNanos() {
        return Math.min(world.now(), Math.min(downNanos, isolatedNanos));
    }

    boolean isPrimary() {
        return stream != null;
    }

    boolean wasPromoted() {
        return promoted;
    }

    /** Returns null on a replica. */
    ReplicationStream stream() {
        return stream;
    }

    void crash() {
        downNanos = world.now();
        killClients();
    }

    void restart() {
        downNanos = NEVER;
        starts++;
        startedMillis = clockMillis();
        hasScript = false;
        promoted = false;
        marker = world.oneIn(2) ? marker : null;
        if (isPrimary()) {
            beginReign();
        }
    }

    /** Makes it a primary that has been one for an hour. */
    void appoint() {
        stream = new ReplicationStream(world);
    }

    void promote() {
        promotions++;
        promoted = true;
        beginReign();
    }

    private void beginReign() {
        appoint();
        reignStartNanos = world.now();
        steppedForwardNanos = 0;
    }

    void demote() {
        ReplicationStream ended = stream;
        stream = null;
        ended.wakeWatchers();
    }

    void onKillClients(Runnable task) {
        clientKillers.add(task);
    }

    void killClients() {
        clientKillers.forEach(Runnable::run);
        clientKillers.clear();
    }

    String runId() {
        return port + "a" + starts;
    }

    String info(boolean full) {
        String replication = "master_replid2:" + (promoted ? port + "b" + promotions : "0")
                + (isPrimary() ? "\nrole:master\n" + stream.info() : "\nrole:slave");
        return !full
                ? replication
                : replication + "\nredis_version:8.0.0\nrun_id:" + runId() + "\nuptime_in_seconds:"
                        + (clockMillis() / 1000 - startedMillis / 1000) + "\nloading:"
                        + (refusal == Milestone.LOADING ? 1 : 0);
    }

    @Override
    public String toString() {
        return "node " + port;
    }
}
