package dev.latchkey.server.doctor;

import dev.latchkey.server.cli.RedisOptions;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.api.sync.RedisCommands;
import io.netty.util.NetUtil;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLParameters;

/** Opens connections to single servers, for one thread, and closes them all at the end. */
final class NodeConnector implements AutoCloseable {
    private final RedisClient client = RedisClient.create();
    private final Optional<String> givenName;

    /** Takes only a URL that the library has accepted, since Lettuce would quote a malformed one with its password. */
    NodeConnector(String url) {
        RedisURI given = RedisURI.create(url.strip());
        givenName = Optional.ofNullable(
                        given.getSentinels().stream().findFirst().orElse(given).getHost())
                .filter(host -> host.matches("[A-Za-z0-9.-]*[A-Za-z0-9]") && !isAddress(host));
    }

    /** As in the library, a server that was announced by its IP address may have a certificate for the URL's host. */
    RedisCommands<String, String> open(RedisURI server) {
        SslOptions.Builder tls = SslOptions.builder();
        if (server.isSsl() && isAddress(server.getHost())) {
            givenName.ifPresent(name -> tls.sslParameters(() -> indicating(name)));
        }
        client.setOptions(ClientOptions.builder()
                .autoReconnect(false)
                .sslOptions(tls.build())
                .build());
        return client.connect(RedisURI.builder(server)
                        .withTimeout(RedisOptions.TIMEOUT)
                        .build())
                .sync();
    }

    private static SSLParameters indicating(String name) {
        SSLParameters parameters = new SSLParameters();
        parameters.setServerNames(List.of(new SNIHostName(name)));
        return parameters;
    }

    private static boolean isAddress(String host) {
        return NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host);
    }

    @Override
    public void close() {
        client.shutdown(Duration.ZERO, Duration.ofSeconds(2));
    }
}
