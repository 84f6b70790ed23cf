package dev.latchkey.server.serve;

import dev.latchkey.server.http.Access;
import dev.latchkey.server.http.Role;
import dev.latchkey.server.http.TokenSource;
import dev.latchkey.server.http.Tokens;
import dev.latchkey.server.local.DataFolder;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Starts services in the test's own JVM. */
final class Services {
    static final String ORDER_TOKEN = "order-token-of-the-tests";
    static final String ADMIN_TOKEN = "admin-token-of-the-tests";
    static final String READ_TOKEN = "read-token-of-the-tests";
    static final Tokens TOKENS = Tokens.NONE
            .with(new TokenSource(Role.SHOP, Optional.empty()), ORDER_TOKEN)
            .with(new TokenSource(Role.ADMIN, Optional.empty()), ADMIN_TOKEN)
            .with(new TokenSource(Role.READER, Optional.empty()), READ_TOKEN);

    private Services() {}

    /** As {@code serve} with no flags. */
    static Service local(Path folder) {
        return start(folder, Tokens.NONE, 256, Optional.empty(), true);
    }

    static Service start(Path folder, Tokens tokens, int maxCalls, Optional<String> redisUrl, boolean ledger) {
        return start(folder, tokens, maxCalls, redisUrl, ledger, Map.of());
    }

    static Service start(
            Path folder,
            Tokens tokens,
            int maxCalls,
            Optional<String> redisUrl,
            boolean ledger,
            Map<String, Object> properties) {
        Access access = new Access(InetAddress.getLoopbackAddress(), 0, tokens, maxCalls);
        return new Service(
                new ServiceSettings(access, new DataFolder(folder), redisUrl, Optional.empty(), ledger, properties),
                List.of());
    }
}
