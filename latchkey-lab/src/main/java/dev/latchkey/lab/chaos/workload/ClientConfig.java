package dev.latchkey.lab.chaos.workload;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a client is told when it starts.
 *
 * @param url where the values and the sale are, and the locks too unless there is a quorum
 * @param quorum the URLs of the quorum's proxies, or none
 * @param proxies by a server's port, that of the proxy through which this client reaches it
 * @param replicas how many must acknowledge each write, or null for the default
 */
public record ClientConfig(
        String name,
        long seed,
        String url,
        List<String> quorum,
        Map<Integer, Integer> proxies,
        @Nullable Integer replicas,
        boolean fencing) {}
