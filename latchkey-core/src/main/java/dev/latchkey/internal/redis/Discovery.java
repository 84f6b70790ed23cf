package dev.latchkey.internal.redis;

import dev.latchkey.LatchkeyException;
import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;

/** Finds out what stands behind an address: one server, a Sentinel group or a cluster. */
final class Discovery {
    private Discovery() {}

    /** Blocks until a seed has answered, or throws an exception that names the cause. */
    static Topology discover(List<Server> seeds, Dialer dialer, Scheduler scheduler, Duration timeout) {
        RedisURI uri = seeds.get(0).uri();
        if (uri != null && !uri.getSentinels().isEmpty()) {
            return sentinels(uri, dialer, scheduler);
        }
        Duration patience = timeout.compareTo(Dialer.FIRST_TIMEOUT) > 0 ? timeout : Dialer.FIRST_TIMEOUT;
        for (int i = 0; ; i++) {
            Server seed = seeds.get(i);
            try {
                List<Object> slots =
                        ClusterTopology.fetchSlots(dialer, seed, patience).join();
                if (seed.uri() == null) {
                    throw new LatchkeyException("The Lettuce client points at a cluster node."
                            + " Pass its RedisURI as well, or pass a RedisClusterClient.");
                }
                return new ClusterTopology(dialer, scheduler, seed, slots);
            } catch (CompletionException e) {
                Failure failure = Diagnosis.ofDial(seed.name(), e);
                if (Diagnosis.errorReply(e) != null && failure.kind() == Failure.Kind.REJECTED) {
                    return new Topology.Fixed(seed); // Not a cluster. A refused sign-in shows at the next dial.
                } else if (i == seeds.size() - 1) {
                    throw failure.toException();
                }
            }
        }
    }

    private static Topology sentinels(RedisURI uri, Dialer dialer, Scheduler scheduler) {
        SentinelTopology topology = new SentinelTopology(uri, dialer, scheduler);
        try {
            topology.discover();
            return topology;
        } catch (RuntimeException e) {
            topology.close();
            throw e;
        }
    }
}
