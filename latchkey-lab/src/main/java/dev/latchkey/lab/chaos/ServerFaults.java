package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.client.Message;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.SlotMove;
import java.util.List;
import java.util.function.Consumer;

/** The faults that a server gets over without a change of roles or a loss of data. Each returns what it hit. */
record ServerFaults(Strike strike) {
    String kill() throws InterruptedException {
        return harm(spare(), LocalRedis::kill);
    }

    String freeze() throws InterruptedException {
        return harm(strike.busy(), LocalRedis::freeze);
    }

    String partition() throws InterruptedException {
        LocalRedis server = strike.busy();
        List<FaultProxy> proxies =
                strike.clients().stream().map(client -> client.proxyTo(server)).toList();
        stall();
        proxies.forEach(FaultProxy::silence);
        endure(() -> proxies.forEach(FaultProxy::heal));
        return server.toString();
    }

    String restartEmpty() throws InterruptedException {
        List<LocalRedis> voters = strike.servers().voters();
        return harm(voters.isEmpty() ? spare() : strike.step().server(voters), LocalRedis::restartEmpty);
    }

    String cutReplication() throws InterruptedException {
        return harm(spare(), strike.servers().replicated()::cutReplication);
    }

    String killSentinel() throws InterruptedException {
        return harm(strike.step().server(strike.servers().sentinels()), LocalRedis::kill);
    }

    String flushScripts() {
        strike.servers().group().servers().stream()
                .filter(LocalRedis::isRunning)
                .forEach(server -> server.call("SCRIPT", "FLUSH"));
        return "every server";
    }

    String moveSlot() throws InterruptedException {
        LocalCluster cluster = (LocalCluster) strike.servers().group();
        int slot = cluster.slotOf(strike.key());
        stall();
        SlotMove move = cluster.moveSlotHalfway(slot);
        endure(move::finish);
        return "slot " + slot;
    }

    /** A replica, where there are any. */
    private LocalRedis spare() {
        return strike.servers().topology().isReplicated()
                ? strike.servers().replicated().replicasOf(strike.busy()).get(0)
                : strike.busy();
    }

    private String harm(LocalRedis server, Consumer<LocalRedis> fault) throws InterruptedException {
        stall();
        fault.accept(server);
        endure(() -> strike.servers().group().heal(server));
        return server.toString();
    }

    private void stall() throws InterruptedException {
        if (strike.step().stall()) {
            strike.client().ask(Message.STALL, "");
        }
    }

    private void endure(Runnable heal) throws InterruptedException {
        strike.overlap();
        strike.pause();
        heal.run();
        if (strike.step().stall()) {
            strike.client().ask(Message.RESUME, "");
        }
    }
}
