package dev.latchkey.internal.redis.deployment;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.redis.ReplicaPolicy;
import dev.latchkey.internal.redis.ServerInfo;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.Topology;
import dev.latchkey.internal.threads.Scheduler;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The default policy: wait for every replica that answers.
 *
 * <p>The number falls only when {@code WAIT} has come back short for a while: after a second to those that did answer,
 * and to none once all have been silent for one and a half. It rises when {@code INFO} shows that more replicas have acknowledged an
 * offset that was read after the last shortfall.
 *
 * <p>A replica that is silent may be on the other side of a partition, and about to be promoted. So writes count without
 * it only while the topology keeps confirming the primary, with confirmations from well after the silence began.
 */
final class AdaptiveReplicas implements ReplicaPolicy {
    private static final Logger LOG = LoggerFactory.getLogger(AdaptiveReplicas.class);

    private static final long LEAVE_OUT_NANOS = MILLISECONDS.toNanos(1_000);
    private static final long GO_ON_ALONE_NANOS = MILLISECONDS.toNanos(1_500);
    /** A replica that answers needs time to do so, even if a shortfall began long ago and no call has come since. */
    private static final long LEAST_WAIT_MILLIS = 100;

    /** A Sentinel pings its primary once a second. */
    private static final long CONFIRMATION_LASTS_NANOS = MILLISECONDS.toNanos(2_000);

    /** A partition does not cut all links at one instant, so a confirmation from its first moments does not count. */
    private static final long ONSET_NANOS = MILLISECONDS.toNanos(500);

    /** Longer than a cluster takes from finding a primary failed to promoting its replica. */
    private static final long LISTING_LASTS_NANOS = MILLISECONDS.toNanos(60_000);

    private final Server server;
    private final Topology topology;
    private final Scheduler scheduler;

    private volatile int required;
    private volatile boolean hasReplicated;
    private volatile boolean waitDenied;

    private int attached;
    private boolean warned;
    private Optional<String> knownMissing = Optional.empty();

    /** When the first {@code WAIT} of the present shortfall was sent. */
    private long shortSinceNanos = Scheduler.NEVER;

    /** When the first was sent of those in a row that no replica has answered. It may be later in the shortfall. */
    private long silentSinceNanos = Scheduler.NEVER;

    /** When the latest shortfall or silence began, or else when the server was first seen. */
    private long troubleNanos;

    /** The time up to which confirmations do not count. */
    private long confirmAfterNanos;

    /** The most promotable replicas that the topology has listed lately, and when it last did. */
    private volatile int mostListed;

    private long mostListedNanos;
    private long lastInfoNanos;
    private long lastOffset;

    AdaptiveReplicas(Server server, ServerInfo info, Topology topology, Scheduler scheduler) {
        this.server = server;
        this.topology = topology;
        this.scheduler = scheduler;
        this.troubleNanos = scheduler.nowNanos();
        this.confirmAfterNanos = troubleNanos;
        this.required = info.replicasAt(0);
        this.attached = required;
        this.hasReplicated = info.hasReplicated();
        this.lastInfoNanos = troubleNanos;
        this.lastOffset = info.replicationOffset();
    }

    @Override
    public boolean applies() {
        return !waitDenied && (required > 0 || topology.promotableReplicas(server, hasReplicated) > 0);
    }

    @Override
    public int required() {
        return waitDenied ? 0 : required;
    }

    @Override
    public boolean mayCount(long acknowledging) {
        if (waitDenied || acknowledging >= promotableReplicas()) {
            return true;
        }
        long confirmedNanos = topology.confirmedNanos(server);
        synchronized (this) {
            return confirmedNanos > Math.max(confirmAfterNanos, scheduler.nowNanos() - CONFIRMATION_LASTS_NANOS);
        }
    }

    /** Returns the most that were listed lately. During a partition the Sentinels stop listing the replicas on this side,
     * and those must not be mistaken for the remaining ones, which are about to be promoted. */
    private int promotableReplicas() {
        int listed = topology.promotableReplicas(server, hasReplicated);
        return listed == 0 ? 0 : Math.max(listed, mostListed);
    }

    @Override
    public synchronized long maxWaitMillis() {
        long nowNanos = scheduler.nowNanos();
        long leftNanos = LEAVE_OUT_NANOS - (shortSinceNanos == Scheduler.NEVER ? 0 : nowNanos - shortSinceNanos);
        if (leftNanos <= 0 && silentSinceNanos != Scheduler.NEVER) {
            leftNanos = GO_ON_ALONE_NANOS - (nowNanos - silentSinceNanos);
        }
        return Math.max(LEAST_WAIT_MILLIS, NANOSECONDS.toMillis(leftNanos) + 1);
    }

    @Override
    public boolean isEnough(int wanted, long acknowledging, long sentNanos) {
        if (acknowledging < wanted) {
            // Asking starts the polling, so the confirmation is ready when the pause ends.
            var unused = topology.confirmedNanos(server);
        }
        return countAnswer(wanted, (int) acknowledging, sentNanos);
    }

    private synchronized boolean countAnswer(int wanted, int acknowledging, long sentNanos) {
        if (acknowledging >= wanted) {
            endShortfall();
            return true;
        }
        if (acknowledging > 0) {
            silentSinceNanos = Scheduler.NEVER;
        }
        if (acknowledging < required) {
            if (shortSinceNanos == Scheduler.NEVER) {
                shortSinceNanos = sentNanos;
                troubleBegan(sentNanos);
            }
            if (acknowledging == 0 && silentSinceNanos == Scheduler.NEVER) {
                silentSinceNanos = sentNanos;
                troubleBegan(sentNanos);
            }
            long decideNanos =
                    acknowledging > 0 ? shortSinceNanos + LEAVE_OUT_NANOS : silentSinceNanos + GO_ON_ALONE_NANOS;
            if (scheduler.nowNanos() >= decideNanos) {
                if (acknowledging > 0) {
                    LOG.warn(
                            "Only {} of the {} replicas of {} answer. Going on with those.",
                            acknowledging,
                            required,
                            server);
                }
                required = acknowledging;
                endShortfall();
                logChanges();
            }
        }
        return acknowledging > 0 && acknowledging >= required;
    }

    private void troubleBegan(long nanos) {
        troubleNanos = Math.max(troubleNanos, nanos);
        confirmAfterNanos = troubleNanos + ONSET_NANOS;
    }

    private void endShortfall() {
        shortSinceNanos = Scheduler.NEVER;
        silentSinceNanos = Scheduler.NEVER;
    }

    @Override
    public synchronized void observe(ServerInfo info, long sentNanos) {
        attached = info.replicasAt(0);
        int listed = topology.promotableReplicas(server, hasReplicated);
        if (listed >= mostListed || sentNanos - mostListedNanos > LISTING_LASTS_NANOS) {
            mostListed = listed;
            mostListedNanos = sentNanos;
        }
        hasReplicated = info.hasReplicated();
        int caughtUp = info.replicasAt(lastOffset);
        if (lastInfoNanos >= troubleNanos && caughtUp >= required) {
            required = caughtUp;
            endShortfall();
        }
        lastInfoNanos = sentNanos;
        lastOffset = info.replicationOffset();
        logChanges();
    }

    private void logChanges() {
        boolean unreplicated = isUnreplicated();
        if (unreplicated && !warned) {
            LOG.warn("No replica of {} answers. Locks and orders go on unreplicated until one does.", server);
        } else if (warned && !unreplicated && required > 0) {
            LOG.info("{} is replicated again.", server);
        }
        warned = unreplicated;
        Optional<String> missing = missingProtection();
        if (!missing.equals(knownMissing)) {
            missing.ifPresent(LOG::warn);
            knownMissing = missing;
        }
    }

    @Override
    public synchronized boolean isUnreplicated() {
        return (hasReplicated || promotableReplicas() > 0) && (required == 0 || attached == 0);
    }

    @Override
    public synchronized boolean worksWithoutWait() {
        waitDenied = true;
        logChanges();
        return true;
    }

    @Override
    public Optional<String> missingProtection() {
        return waitDenied
                ? Optional.of(server + " denies WAIT, so writes count before its replicas have them."
                        + " Give the ACL user +wait, if the service has that command.")
                : topology.missingProtection(server).filter(unused -> applies());
    }
}
