package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.checker.Operation;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/** The faults of a client. Those that stop it find it between its read and its write. Each returns what it hit. */
record ClientFaults(Injection fault) {
    String killHolder() throws InterruptedException {
        client().api().stallHolder();
        fault.testbed().kill(client());
        fault.second().inject(fault.testbed().awaitClients(2));
        return client().name();
    }

    String freezeHolder() throws InterruptedException {
        String lock = client().api().stallHolder();
        client().jvm().process().freeze();
        fault.second().inject(fault.others());
        awaitSuccessor(lock);
        client().jvm().process().thaw();
        client().api().resumeHolders();
        return client().name();
    }

    /** The holder's write waits in the network, and reaches Redis after that of its successor. */
    String partitionHolder() throws InterruptedException {
        String lock = client().api().stallHolder();
        client().proxies().forEach(FaultProxy::silence);
        client().api().resumeHolders();
        fault.second().inject(fault.others());
        awaitSuccessor(lock);
        return client().name();
    }

    String dropReply() throws InterruptedException {
        List<Interception> traps = client().proxies().stream()
                .map(proxy -> proxy.dropReply("EVALSHA"))
                .toList();
        Poll.until(client().name() + " to call Redis", () -> traps.stream().anyMatch(ClientFaults::hasDropped));
        return client().name();
    }

    String cutConnections() {
        client().proxies().forEach(FaultProxy::cut);
        return client().name();
    }

    private Client client() {
        return fault.client();
    }

    private void awaitSuccessor(String lock) throws InterruptedException {
        Predicate<Operation> takeover =
                write -> write.did(Operation.Kind.WRITE) && write.subject().equals(lock);
        if (!fault.testbed()
                .recorder
                .await(System.nanoTime(), calls -> calls.stream().anyMatch(takeover))) {
            throw new IllegalStateException("Nobody took " + lock + " over from " + client().name() + ".");
        }
    }

    private static boolean hasDropped(Interception trap) {
        try {
            trap.awaitAnswered(Duration.ZERO);
            return true;
        } catch (IllegalStateException notYet) {
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
