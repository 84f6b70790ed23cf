package dev.latchkey.spring.connect;

import dev.latchkey.Latchkey;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.resource.ClientResources;
import java.util.List;
import java.util.Optional;
import org.springframework.boot.ssl.SslBundle;

/**
 * All that it takes to reach one Redis and sign in.
 *
 * @param addresses a cluster's nodes, or else one address, each with its credentials
 * @param network the application's Lettuce resources, whose address resolvers and Netty customizer Latchkey must use
 *     too
 */
record RedisRoute(List<RedisURI> addresses, ClientOptions options, Optional<ClientResources> network) {
    static RedisRoute to(RedisSettings settings, Optional<SslBundle> bundle) {
        SslOptions ssl = bundle.map(RedisRoute::sslOptions).orElseGet(SslOptions::create);
        return new RedisRoute(
                settings.addresses(), ClientOptions.builder().sslOptions(ssl).build(), Optional.empty());
    }

    private static SslOptions sslOptions(SslBundle bundle) {
        SslOptions.Builder options = SslOptions.builder()
                .keyManager(bundle.getManagers().getKeyManagerFactory())
                .trustManager(bundle.getManagers().getTrustManagerFactory());
        Optional.ofNullable(bundle.getOptions().getCiphers()).ifPresent(options::cipherSuites);
        Optional.ofNullable(bundle.getOptions().getEnabledProtocols()).ifPresent(options::protocols);
        return options.build();
    }

    /**
     * The client gets threads of its own: application code that blocks an event loop must not hold up renewals, and
     * Spring stops the application's Lettuce client while leases may still be open.
     */
    Latchkey.Builder builder() {
        return Latchkey.builder(addresses, options, network.orElse(null));
    }

    /** Leaves out the addresses, which hold the credentials. */
    @Override
    public String toString() {
        return "RedisRoute";
    }
}
