package dev.latchkey.internal.redis.topology;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ClusterVotesTest {
    /** A real cluster shows a replaced primary like this for some milliseconds, when its partition heals. */
    @Test
    void onlyAPrimaryThatIsReachedAndStillHasSlotsGetsAVote() {
        String nodes = """
                voter 127.0.0.1:7000@17000 myself,master - 0 0 1 connected 0-4095
                replaced 127.0.0.1:7001@17001 master - 0 1798593236309 2 connected
                successor 127.0.0.1:7002@17002 master,nofailover - 0 1798593236309 5 connected 4096-8191
                failing 127.0.0.1:7003@17003 master,fail? - 1798593235000 1798593234000 3 connected 8192-12287
                unreached 127.0.0.1:7004@17004 master - 0 1798593234000 4 disconnected 12288-16383
                replica 127.0.0.1:7005@17005 slave voter 0 1798593236309 1 connected
                """;

        assertThat(ClusterVotes.healthyOwners(nodes).map(node -> node[0])).containsExactly("voter", "successor");
    }
}
