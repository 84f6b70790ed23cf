package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.check.Operation;
import dev.latchkey.lab.chaos.client.Message;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import java.time.Duration;
import java.util.List;

/** The faults of a client. Those that stop it find it between its read and its write. Each returns what it hit. */
record ClientFaults(Strike strike) {
    private static final Duration GLANCE = Duration.ofMillis(5);

    String killHolder() throws InterruptedException {
        client().ask(Message.STALL, "");
        strike.stage().fleet().kill(client());
        strike.second().strike(strike.stage().fleet().awaitReady(2));
        return client().name();
    }

    String freezeHolder() throws InterruptedException {
        String lock = client().ask(Message.STALL, "");
        client().process().freeze();
        strike.second().strike(strike.others());
        awaitSuccessor(lock);
        client().process().thaw();
        client().ask(Message.RESUME, "");
        return client().name();
    }

    /** The holder's write waits in the network, and reaches Redis after that of its successor. */
    String partitionHolder() throws InterruptedException {
        String lock = client().ask(Message.STALL, "");
        client().proxies().forEach(FaultProxy::silence);
        client().ask(Message.RESUME, "");
        strike.second().strike(strike.others());
        awaitSuccessor(lock);
        return client().name();
    }

    String dropReply() throws InterruptedException {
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

    String cutConnections() {
        client().proxies().forEach(FaultProxy::cut);
        return client().name();
    }

    private Client client() {
        return strike.client();
    }

    private void awaitSuccessor(String lock) throws InterruptedException {
        boolean replaced = strike.stage()
                .journal()
                .await(
                        System.nanoTime(),
                        operations -> operations.stream()
                                .anyMatch(write -> write.did(Operation.Kind.WRITE)
                                        && write.subject().equals(lock)));
        if (!replaced) {
            throw new IllegalStateException("Nobody took " + lock + " over from " + client().name() + ".");
        }
    }
}
