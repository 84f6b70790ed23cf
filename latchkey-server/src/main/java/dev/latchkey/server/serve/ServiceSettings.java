package dev.latchkey.server.serve;

import dev.latchkey.server.http.Access;
import dev.latchkey.server.local.DataFolder;
import java.util.Map;
import java.util.Optional;

/**
 * What a service is started with.
 *
 * @param redisUrl empty for a local Redis in the data folder
 * @param jdbcUrl empty for a local H2 in the data folder
 * @param properties for the starter, such as {@code latchkey.replicas}
 */
public record ServiceSettings(
        Access access,
        DataFolder folder,
        Optional<String> redisUrl,
        Optional<String> jdbcUrl,
        boolean ledger,
        Map<String, Object> properties) {

    /** Leaves out the URLs, which may hold passwords. */
    @Override
    public String toString() {
        return "Settings for " + access;
    }
}
