package dev.latchkey.lab.chaos;

import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.SlotMove;
import java.util.List;
import java.util.function.Consumer;

/** The faults that a server gets over without a change of roles or a loss of data. Each returns what it hit. */
record ServerFaults(Injection fault) {
    String kill() throws InterruptedException {
        return harm(replicaOrBusyServer(), LocalRedis::kill);
    }

    String freeze() throws InterruptedException {
        return harm(fault.busyServer(), LocalRedis::freeze);
    }

    String partition() throws InterruptedException {
        LocalRedis server = fault.busyServer();
        List<FaultProxy> proxies =
                fault.clients().stream().map(client -> client.proxyTo(server)).toList();
        stall();
        proxies.forEach(FaultProxy::silence);
        endure(() -> proxies.forEach(FaultProxy::heal));
        return server.toString();
    }

    String restartEmpty() throws InterruptedException {
        List<LocalRedis> voters = fault.servers().voters();
        return harm(voters.isEmpty() ? replicaOrBusyServer() : fault.step().server(voters), LocalRedis::restartEmpty);
    }

    String cutReplication() throws InterruptedException {
        return harm(replicaOrBusyServer(), fault.servers().replicated()::cutReplication);
    }

    String killSentinel() throws InterruptedException {
        return harm(fault.step().server(fault.servers().sentinels()), LocalRedis::kill);
    }

    String flushScripts() {
        fault.servers().running().forEach(server -> server.call("SCRIPT", "FLUSH"));
        return "every server";
    }

    String moveSlot() throws InterruptedException {
        LocalCluster cluster = (LocalCluster) fault.servers().group();
        int slot = cluster.slotOf(fault.key());
        stall();
        SlotMove move = cluster.moveSlotHalfway(slot);
        endure(move::finish);
        return "slot " + slot;
    }

    private LocalRedis replicaOrBusyServer() {
        return fault.servers().topology().isReplicated()
                ? fault.servers().replicated().replicasOf(fault.busyServer()).get(0)
                : fault.busyServer();
    }

    private String harm(LocalRedis server, Consumer<LocalRedis> harm) throws InterruptedException {
        stall();
        harm.accept(server);
        endure(() -> fault.servers().group().heal(server));
        return server.toString();
    }

    private void stall() {
        if (fault.step().stall()) {
            fault.client().api().stallHolder();
        }
    }

    private void endure(Runnable heal) throws InterruptedException {
        fault.injectSecond();
        fault.pause();
        heal.run();
        if (fault.step().stall()) {
            fault.client().api().resumeHolders();
        }
    }
}
