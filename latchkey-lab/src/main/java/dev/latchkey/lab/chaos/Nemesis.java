package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.Schedule.Step;
import dev.latchkey.lab.chaos.checker.Loss;
import dev.latchkey.localredis.FaultProxy;
import java.util.ArrayList;
import java.util.List;

/** Causes one step's fault, with the second that overlaps it, and heals them. */
record Nemesis(Testbed testbed) {
    /** What was hit, and what it lost. */
    record Damage(List<String> targets, List<Loss> losses) {}

    /** Returns once the servers are healthy again. */
    Damage inject(Step step, List<Client> clients) throws InterruptedException {
        Damage damage = new Damage(new ArrayList<>(), new ArrayList<>());
        inject(step, clients, damage);
        clients.forEach(client -> client.proxies().forEach(FaultProxy::heal));
        testbed.servers.group().heal();
        return damage;
    }

    private void inject(Step step, List<Client> clients, Damage damage) throws InterruptedException {
        Injection.Second second = spared -> {
            if (step.second().isPresent()) {
                inject(step.second().get(), spared, damage);
            }
        };
        Injection fault = new Injection(step, testbed, clients, second, damage.losses()::add);
        if (step.burst()) {
            fault.beginBurst();
        }
        ServerFaults server = new ServerFaults(fault);
        PrimaryFaults primary = new PrimaryFaults(fault);
        ClientFaults client = new ClientFaults(fault);
        String target = switch (step.kind()) {
            case KILL_SERVER -> server.kill();
            case FREEZE_SERVER -> server.freeze();
            case PARTITION_SERVER -> server.partition();
            case RESTART_EMPTY -> server.restartEmpty();
            case FLUSH_SCRIPTS -> server.flushScripts();
            case CUT_REPLICATION -> server.cutReplication();
            case KILL_SENTINEL -> server.killSentinel();
            case MOVE_SLOT -> server.moveSlot();
            case EVICT -> new MemoryFaults(fault).evict();
            case FILL_MEMORY -> new MemoryFaults(fault).fill();
            case RESTART_PRIMARY, EMPTY_PRIMARY, CRASH_TO_SNAPSHOT -> primary.restart();
            case KILL_PRIMARY, FREEZE_PRIMARY, PARTITION_PRIMARY, PLANNED_FAILOVER -> primary.replace();
            case PROMOTE_STALE, PROMOTE_UNREPLICATED -> primary.replace();
            case INTERRUPT_MOVE -> primary.interruptMove();
            case KILL_CLIENT -> client.killHolder();
            case FREEZE_CLIENT -> client.freezeHolder();
            case PARTITION_CLIENT -> client.partitionHolder();
            case DROP_REPLY -> client.dropReply();
            case CUT_CONNECTIONS -> client.cutConnections();
        };
        // The second fault ends first, and is named last.
        damage.targets().add(0, target);
    }
}
