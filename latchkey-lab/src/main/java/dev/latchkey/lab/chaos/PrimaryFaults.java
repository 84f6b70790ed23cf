package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.check.Loss;
import dev.latchkey.lab.chaos.client.Assignment;
import dev.latchkey.lab.chaos.client.Message;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.ReplicatedTopology;
import dev.latchkey.localredis.SlotMove;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * The faults after which a primary is another process, and so has a grace. A second fault strikes during that grace. Each
 * returns what it hit.
 */
record PrimaryFaults(Strike strike) {
    /** Clients wait longer than this for a replica, so a shorter cut may lose nothing that was accepted. */
    private static final Duration SAFE_CUT = Duration.ofSeconds(1);

    /** With half of a fault's length, for how long a holder cannot reach a restarted server that its rival can. */
    private static final Duration HEAD_START = Duration.ofMillis(400);

    /** The primary crashes, and is back before it is replaced: with its data, with that of a snapshot, or with none. */
    String restart() throws InterruptedException {
        FaultKind kind = strike.step().kind();
        LocalRedis primary = strike.busy();
        Witness witness = new Witness(strike, primary);
        Set<String> subjects = subjectsOn(primary, witness);
        long keptNanos = strike.stage().journal().startNanos;
        if (kind == FaultKind.CRASH_TO_SNAPSHOT) {
            Servers.appendOnly(primary, false);
            keptNanos = System.nanoTime();
            primary.call("SAVE");
        }
        witness.take();
        if (kind.losesData()) {
            strike.pause();
            strike.rush().await();
        }
        strike.clients().forEach(client -> client.proxyTo(primary).refuse());
        primary.kill();
        if (kind.losesData()) {
            strike.losses().add(new Loss(Loss.Cause.CRASH, subjects, keptNanos, System.nanoTime()));
        }
        if (kind == FaultKind.EMPTY_PRIMARY) {
            primary.restartEmpty();
        } else {
            primary.restart();
        }
        if (strike.stage().plan().lacks(Plan.Safeguard.GRACE)) {
            endGrace(primary);
        }
        strike.others().forEach(client -> client.proxyTo(primary).heal());
        witness.challenge();
        Thread.sleep(HEAD_START.plus(strike.step().length().dividedBy(2)).toMillis());
        strike.client().proxyTo(primary).heal();
        strike.stage().journal().log(strike.client().name() + " can reach " + primary + " again.");
        strike.overlap();
        witness.finish();
        return primary.toString();
    }

    /** The primary fails or steps down, and its replica is promoted. */
    String replace() throws InterruptedException {
        ReplicatedTopology group = strike.servers().replicated();
        LocalRedis primary = strike.busy();
        Witness witness = new Witness(strike, primary);
        switch (strike.step().kind()) {
            case PROMOTE_STALE, PROMOTE_UNREPLICATED -> killAheadOfReplica(primary, witness);
            case PARTITION_PRIMARY -> {
                group.partition(primary);
                witness.beginTaking();
                // With the election, this outlasts the clients' wait for a replica.
                Thread.sleep(SAFE_CUT.plus(strike.step().length()).toMillis());
            }
            case PLANNED_FAILOVER -> {
                witness.take();
                group.failOver(primary);
            }
            case FREEZE_PRIMARY -> {
                witness.take();
                primary.freeze();
            }
            default -> {
                witness.take();
                primary.kill();
            }
        }
        strike.servers().replace(primary);
        witness.challenge();
        group.heal(primary);
        group.replicasOf(primary).forEach(group::heal);
        strike.overlap();
        witness.finish();
        return primary.toString();
    }

    /** Half of the sale's keys have moved when their old primary dies. Its replica knows nothing of the move. */
    String interruptMove() throws InterruptedException {
        LocalCluster cluster = (LocalCluster) strike.servers().group();
        LocalRedis primary = cluster.primaryOf(Assignment.SALE);
        SlotMove move = cluster.moveSlotHalfway(cluster.slotOf(Assignment.SALE));
        strike.pause();
        primary.kill();
        long killedNanos = System.nanoTime();
        strike.losses().add(new Loss(Loss.Cause.SPLIT, Set.of(Assignment.SALE), killedNanos, killedNanos));
        strike.servers().replace(primary);
        cluster.heal(primary);
        strike.overlap();
        // Orders wait for the grace, so the move stays unfinished until some have met the split sale.
        strike.rush().await();
        strike.rush().await();
        move.finish();
        return primary.toString();
    }

    private void killAheadOfReplica(LocalRedis primary, Witness witness) throws InterruptedException {
        ReplicatedTopology group = strike.servers().replicated();
        Set<String> subjects = subjectsOn(primary, witness);
        // A holder waits with its write, so that one surely falls into the cut.
        strike.client().ask(Message.STALL, "");
        long cutNanos = System.nanoTime();
        group.replicasOf(primary).forEach(group::cutReplication);
        strike.client().ask(Message.RESUME, "");
        if (strike.step().kind() == FaultKind.PROMOTE_UNREPLICATED) {
            witness.take();
            strike.rush().await();
            strike.pause();
        } else {
            witness.beginTaking();
            strike.rush();
            Thread.sleep(SAFE_CUT.plus(strike.step().length()).dividedBy(3).toMillis());
        }
        primary.kill();
        long killedNanos = System.nanoTime();
        if (killedNanos - cutNanos > SAFE_CUT.toNanos()) {
            strike.losses().add(new Loss(Loss.Cause.UNREPLICATED, subjects, cutNanos, killedNanos));
        }
    }

    private Set<String> subjectsOn(LocalRedis primary, Witness witness) {
        Set<String> subjects = new TreeSet<>(witness.locks());
        if (strike.servers().primaryOf(Assignment.SALE).equals(primary)) {
            subjects.add(Assignment.SALE);
        }
        Assignment.LOCKS.stream()
                .filter(lock ->
                        strike.servers().primaryOf(Assignment.valueOf(lock)).equals(primary))
                .forEach(subjects::add);
        return subjects;
    }

    /** Waits for the operator's client to mark the server as new, and moves the end of that grace into the past. */
    private static void endGrace(LocalRedis server) throws InterruptedException {
        String runId = server.info("server").getOrDefault("run_id", "");
        Plan.await("a client to notice the restart of " + server, () -> {
            List<String> markers = server.call("KEYS", "latchkey:v1:{*}:server*")
                    .lines()
                    .filter(key -> server.call("GET", key).startsWith(runId))
                    .toList();
            markers.forEach(key ->
                    server.call("SET", key, server.call("GET", key).replaceFirst("( \\d+){1,2}$", " 0"), "KEEPTTL"));
            return !markers.isEmpty();
        });
    }
}
