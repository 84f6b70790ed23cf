package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.Schedule.Step;
import dev.latchkey.lab.chaos.check.Operation;
import dev.latchkey.lab.chaos.client.Message;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.ReplicatedTopology;
import dev.latchkey.localredis.SlotMove;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Causes one fault and heals it. Faults are aimed: at a server that holds the run's keys, and at a client that is
 * between its read and its write.
 *
 * @param keys one key from each slot that the clients use
 * @param clients those that work, two at least
 */
record Saboteur(Step step, Servers servers, List<String> keys, Fleet fleet, List<Client> clients, Journal journal) {
    static final String LOCK_PREFIX = "lock:";
    private static final Duration GLANCE = Duration.ofMillis(5);

    /** Returns what was hit, once the servers are healthy again. */
    String strike() throws InterruptedException {
        String target = switch (step.kind()) {
            case KILL_SERVER -> harm(spare(), LocalRedis::kill);
            case FREEZE_SERVER -> harm(busy(), LocalRedis::freeze);
            case PARTITION_SERVER -> harm(busy(), this::partitionFromClients);
            case RESTART_EMPTY ->
                harm(servers.voters().isEmpty() ? spare() : step.server(servers.voters()), LocalRedis::restartEmpty);
            case FLUSH_SCRIPTS -> flushScripts();
            case CUT_REPLICATION -> harm(spare(), servers.replicated()::cutReplication);
            case KILL_PRIMARY, FREEZE_PRIMARY, PARTITION_PRIMARY, PLANNED_FAILOVER, PROMOTE_STALE -> promote();
            case KILL_SENTINEL -> harm(step.server(servers.sentinels()), LocalRedis::kill);
            case MOVE_SLOT -> moveSlot();
            case KILL_CLIENT -> killHolder();
            case FREEZE_CLIENT -> freezeHolder();
            case PARTITION_CLIENT -> partitionHolder();
            case DROP_REPLY -> dropReply();
            case CUT_CONNECTIONS -> cutConnections();
        };
        clients.forEach(client -> client.proxies().forEach(FaultProxy::heal));
        servers.group().heal();
        return target;
    }

    private Client client() {
        return step.client(clients);
    }

    /** A server that clients are calling. */
    private LocalRedis busy() {
        return servers.topology().isReplicated()
                ? servers.replicated().primaryOf(step.server(keys))
                : step.server(servers.group().servers());
    }

    /** A replica, where there are any. */
    private LocalRedis spare() {
        return servers.topology().isReplicated()
                ? servers.replicated().replicasOf(busy()).get(0)
                : busy();
    }

    private String harm(LocalRedis server, Consumer<LocalRedis> fault) throws InterruptedException {
        if (step.stall()) {
            client().ask(Message.STALL, "");
        }
        fault.accept(server);
        Thread.sleep(step.length().toMillis());
        servers.group().heal(server);
        client().ask(Message.RESUME, "");
        return server.toString();
    }

    private void partitionFromClients(LocalRedis server) {
        clients.forEach(client -> client.proxyTo(server).silence());
    }

    private String flushScripts() {
        servers.group().servers().forEach(server -> server.call("SCRIPT", "FLUSH"));
        return "every server";
    }

    /**
     * The clients' own leases are shorter than a failover. So one client also takes a long lease on the old primary, and
     * another asks the new primary for the same lock.
     */
    private String promote() throws InterruptedException {
        ReplicatedTopology group = servers.replicated();
        LocalRedis primary = busy();
        List<LocalRedis> shard = List.of(primary, group.replicasOf(primary).get(0));
        String witness = IntStream.iterate(0, i -> i + 1)
                .mapToObj(i -> "witness-" + Integer.toHexString(step.serverDraw() + i))
                .filter(name -> shard.contains(group.primaryOf(LOCK_PREFIX + name)))
                .findFirst()
                .orElseThrow();
        if (step.kind() == FaultKind.PROMOTE_STALE) {
            group.replicasOf(primary).forEach(group::cutReplication);
        } else if (step.kind() == FaultKind.PARTITION_PRIMARY) {
            group.partition(primary);
        }
        client().ask(Message.TAKE, witness);
        switch (step.kind()) {
            case KILL_PRIMARY, PROMOTE_STALE -> primary.kill();
            case FREEZE_PRIMARY -> primary.freeze();
            case PLANNED_FAILOVER -> group.failOver(primary);
            default -> {}
        }
        servers.replace(primary);
        group.heal();
        Client rival = clients.get((clients.indexOf(client()) + 1) % clients.size());
        rival.ask(Message.TAKE, witness);
        client().ask(Message.RESUME, "");
        rival.ask(Message.RESUME, "");
        return primary.toString();
    }

    private String moveSlot() throws InterruptedException {
        LocalCluster cluster = (LocalCluster) servers.group();
        int slot = cluster.slotOf(step.server(keys));
        if (step.stall()) {
            client().ask(Message.STALL, "");
        }
        SlotMove move = cluster.moveSlotHalfway(slot);
        Thread.sleep(step.length().toMillis());
        move.finish();
        client().ask(Message.RESUME, "");
        return "slot " + slot;
    }

    private String killHolder() throws InterruptedException {
        client().ask(Message.STALL, "");
        fleet.kill(client());
        return client().name();
    }

    private String freezeHolder() throws InterruptedException {
        String lock = client().ask(Message.STALL, "");
        client().process().freeze();
        awaitSuccessor(lock);
        client().process().thaw();
        client().ask(Message.RESUME, "");
        return client().name();
    }

    /** The holder's write waits in the network, and reaches Redis after that of its successor. */
    private String partitionHolder() throws InterruptedException {
        String lock = client().ask(Message.STALL, "");
        client().proxies().forEach(FaultProxy::silence);
        client().ask(Message.RESUME, "");
        awaitSuccessor(lock);
        return client().name();
    }

    private void awaitSuccessor(String lock) throws InterruptedException {
        boolean replaced = journal.await(
                System.nanoTime(),
                operations -> operations.stream()
                        .anyMatch(write -> write.did(Operation.Kind.WRITE)
                                && write.subject().equals(lock)));
        if (!replaced) {
            throw new IllegalStateException("Nobody took " + lock + " over from " + client().name() + ".");
        }
    }

    private String dropReply() throws InterruptedException {
        List<Interception> traps = client().proxies().stream()
                .map(proxy -> proxy.dropReply("EVALSHA"))
                .toList();
        long startNanos = System.nanoTime();
        for (int turn = 0; ; turn++) {
            try {
                traps.get(turn % traps.size()).awaitAnswered(GLANCE);
                return client().name();
            } catch (IllegalStateException notYet) {
                if (System.nanoTime() - startNanos > Plan.PATIENCE.toNanos()) {
                    throw new IllegalStateException(client().name() + " has stopped calling Redis.", notYet);
                }
            }
        }
    }

    private String cutConnections() {
        client().proxies().forEach(FaultProxy::cut);
        return client().name();
    }
}
