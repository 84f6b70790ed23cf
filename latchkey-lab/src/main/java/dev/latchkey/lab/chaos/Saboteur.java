package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.Schedule.Step;
import dev.latchkey.lab.chaos.check.Loss;
import dev.latchkey.localredis.FaultProxy;
import java.util.ArrayList;
import java.util.List;

/** Causes one step's fault, with the second that overlaps it, and heals them. */
final class Saboteur {
    private final Stage stage;
    private final List<String> targets = new ArrayList<>();
    private final List<Loss> losses = new ArrayList<>();

    /** What was hit, and what it lost. */
    record Damage(String target, List<Loss> losses) {
        static final Damage NONE = new Damage("", List.of());
    }

    private Saboteur(Stage stage) {
        this.stage = stage;
    }

    /** Returns once the servers are healthy again. */
    static Damage strike(Step step, Stage stage, List<Client> clients) throws InterruptedException {
        Saboteur saboteur = new Saboteur(stage);
        saboteur.cause(step, clients);
        clients.forEach(client -> client.proxies().forEach(FaultProxy::heal));
        stage.servers().group().heal();
        return new Damage(String.join(" + ", saboteur.targets), saboteur.losses);
    }

    private void cause(Step step, List<Client> clients) throws InterruptedException {
        Strike.Second second = spared -> {
            if (step.second().isPresent()) {
                cause(step.second().get(), spared);
            }
        };
        Strike strike = new Strike(step, stage, clients, second, losses);
        if (step.rush()) {
            strike.rush();
        }
        ServerFaults server = new ServerFaults(strike);
        PrimaryFaults primary = new PrimaryFaults(strike);
        ClientFaults client = new ClientFaults(strike);
        String target = switch (step.kind()) {
            case KILL_SERVER -> server.kill();
            case FREEZE_SERVER -> server.freeze();
            case PARTITION_SERVER -> server.partition();
            case RESTART_EMPTY -> server.restartEmpty();
            case FLUSH_SCRIPTS -> server.flushScripts();
            case CUT_REPLICATION -> server.cutReplication();
            case KILL_SENTINEL -> server.killSentinel();
            case MOVE_SLOT -> server.moveSlot();
            case EVICT -> new MemoryFaults(strike).evict();
            case FILL_MEMORY -> new MemoryFaults(strike).fill();
            case RESTART_PRIMARY, EMPTY_PRIMARY, CRASH_TO_SNAPSHOT -> primary.restart();
            case KILL_PRIMARY,
                    FREEZE_PRIMARY,
                    PARTITION_PRIMARY,
                    PLANNED_FAILOVER,
                    PROMOTE_STALE,
                    PROMOTE_UNREPLICATED -> primary.replace();
            case INTERRUPT_MOVE -> primary.interruptMove();
            case KILL_CLIENT -> client.killHolder();
            case FREEZE_CLIENT -> client.freezeHolder();
            case PARTITION_CLIENT -> client.partitionHolder();
            case DROP_REPLY -> client.dropReply();
            case CUT_CONNECTIONS -> client.cutConnections();
        };
        // The second fault ends first.
        targets.add(0, target);
    }
}
