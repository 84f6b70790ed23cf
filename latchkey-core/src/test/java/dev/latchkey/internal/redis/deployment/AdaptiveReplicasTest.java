package dev.latchkey.internal.redis.deployment;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.internal.redis.ServerInfo;
import dev.latchkey.internal.redis.Sharding;
import dev.latchkey.internal.redis.connection.FakeServer;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.Majority;
import dev.latchkey.internal.redis.topology.Topology;
import dev.latchkey.internal.threads.VirtualScheduler;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The views of a primary that real servers show too briefly or too late for a test. */
class AdaptiveReplicasTest {
    private static final Server SERVER = new FakeServer("primary", 6379);
    private static final String ONE_REPLICA = "repl_backlog_active:1\nslave0:state=online,offset=1";
    private static final String TWO_REPLICAS = ONE_REPLICA + "\nslave1:state=online,offset=1";

    private final VirtualScheduler scheduler = new VirtualScheduler();

    private int listedReplicas = 2;
    private long confirmedNanos = Majority.NO_VOTE;

    private final Topology topology = new Topology() {
        @Override
        public Sharding sharding() {
            return Sharding.NONE;
        }

        @Override
        public Server primaryOf(int slot) {
            return SERVER;
        }

        @Override
        public Set<Server> primaries() {
            return Set.of(SERVER);
        }

        @Override
        public int promotableReplicas(Server primary, boolean hasReplicated) {
            return listedReplicas;
        }

        @Override
        public long confirmedNanos(Server primary) {
            return confirmedNanos;
        }
    };

    private final AdaptiveReplicas replicas =
            new AdaptiveReplicas(SERVER, ServerInfo.parse(TWO_REPLICAS), topology, scheduler);

    @Test
    void aReplicaThatIsCutOffWithItsPrimaryDoesNotPassForTheOneThatTheMajorityStillLists() {
        observe(TWO_REPLICAS);
        assertThat(replicas.mayCount(2)).isTrue();

        listedReplicas = 1;
        observe(ONE_REPLICA);

        assertThat(replicas.mayCount(1)).isFalse();
        replicas.observe(ServerInfo.parse(ONE_REPLICA), ofMinutes(2).toNanos());
        assertThat(replicas.mayCount(1)).as("long after one was removed").isTrue();
    }

    @Test
    void aPrimaryThatHasForgottenItsReplicasIsUnreplicatedWhileOthersListThem() {
        observe("repl_backlog_active:0");
        assertThat(replicas.isUnreplicated()).isTrue();

        listedReplicas = 0;
        assertThat(replicas.isUnreplicated()).isFalse();
    }

    @Test
    void aConfirmationFromTheOnsetOfAPartitionDoesNotCount() {
        long silentSinceNanos = scheduler.nowNanos();
        assertThat(replicas.isEnough(2, 0, silentSinceNanos)).isFalse();

        confirmedNanos = silentSinceNanos + ofMillis(100).toNanos();
        assertThat(replicas.mayCount(0)).isFalse();

        confirmedNanos = silentSinceNanos + ofMinutes(1).toNanos();
        assertThat(replicas.mayCount(0)).isTrue();
    }

    @Test
    void aReplicaHasTimeToAnswerLongAfterAnotherFellSilent() {
        assertThat(replicas.isEnough(2, 1, scheduler.nowNanos())).isFalse();

        scheduler.advance(ofMinutes(1));

        assertThat(replicas.maxWaitMillis()).isGreaterThanOrEqualTo(100);
    }

    @Test
    void theLastReplicaGetsItsFullTimeHoweverLongAnotherHasBeenSilent() {
        assertThat(replicas.isEnough(2, 1, scheduler.nowNanos())).isFalse();
        scheduler.advance(ofMinutes(1));

        long silentSinceNanos = scheduler.nowNanos();
        scheduler.advance(ofMillis(1_499));
        assertThat(replicas.isEnough(2, 0, silentSinceNanos)).isFalse();
        assertThat(replicas.required()).isEqualTo(2);

        scheduler.advance(ofMillis(1));
        assertThat(replicas.isEnough(2, 0, scheduler.nowNanos())).isFalse();
        assertThat(replicas.required()).isZero();
    }

    private void observe(String info) {
        replicas.observe(ServerInfo.parse(info), scheduler.nowNanos());
    }
}
