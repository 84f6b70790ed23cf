package dev.latchkey.spring.connect;

import dev.latchkey.Latchkey;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StaticCredentialsProvider;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * What Spring Boot knows about the way to Redis. It has the shape of {@code spring.data.redis.*} and is bound here
 * again, because Boot's own class needs Spring Data Redis and moved in Boot 4.
 */
record RedisSettings(
        @Nullable String url,
        @Nullable String host,
        @Nullable Integer port,
        @DefaultValue("0") int database,
        @Nullable String username,
        @Nullable String password,
        @Nullable String clientName,
        @DefaultValue Ssl ssl,
        @DefaultValue Sentinel sentinel,
        @DefaultValue Nodes cluster,
        @DefaultValue Nodes masterreplica) {
    static final String PREFIX = "spring.data.redis";

    private static final Pattern NODE = Pattern.compile("(?:\\[([^\\]]+)]|([^/@\\s]+)):(\\d{1,5})");

    record Ssl(@Nullable Boolean enabled, @Nullable String bundle) {
        boolean isOn() {
            return enabled != null ? enabled : StringUtils.hasText(bundle);
        }
    }

    record Sentinel(
            @Nullable String master,
            @DefaultValue List<String> nodes,
            @Nullable String username,
            @Nullable String password) {}

    record Nodes(@DefaultValue List<String> nodes) {}

    static RedisSettings in(Environment environment) {
        return Binder.get(environment).bindOrCreate(PREFIX, RedisSettings.class);
    }

    boolean nameAServer() {
        return StringUtils.hasText(url)
                || StringUtils.hasText(host)
                || port != null
                || Stream.of(sentinel.nodes, cluster.nodes, masterreplica.nodes).anyMatch(nodes -> !nodes.isEmpty());
    }

    /**
     * Returns a cluster's nodes, or else one address. As in Boot, Sentinel goes before a cluster, and that before a
     * host.
     */
    List<RedisURI> addresses() {
        RedisURI server = server();
        if (!sentinel.nodes.isEmpty()) {
            return List.of(sentinelGroup(server));
        } else if (!cluster.nodes.isEmpty()) {
            return cluster.nodes.stream()
                    .map(node -> at("cluster", node, server).withDatabase(0).build())
                    .toList();
        } else if (!masterreplica.nodes.isEmpty()) {
            throw new IllegalStateException(PREFIX + ".masterreplica does not say which server is the primary,"
                    + " and locks must be written there. Set latchkey.url to the primary's URL.");
        }
        return List.of(server);
    }

    private RedisURI server() {
        RedisURI server;
        if (url != null && !url.isBlank()) {
            server = Latchkey.parseUrl(url);
        } else {
            RedisURI.Builder builder = RedisURI.Builder.redis(
                    host == null || host.isBlank() ? "localhost" : host.strip(),
                    port == null ? RedisURI.DEFAULT_REDIS_PORT : port);
            server = signIn(builder, username, password).withDatabase(database).build();
        }
        server.setSsl(server.isSsl() || ssl.isOn());
        if (StringUtils.hasText(clientName)) {
            server.setClientName(clientName);
        }
        return server;
    }

    private RedisURI sentinelGroup(RedisURI server) {
        if (!StringUtils.hasText(sentinel.master)) {
            throw new IllegalStateException("Set " + PREFIX + ".sentinel.master to the name of the Sentinels' group.");
        }
        RedisURI.Builder group = RedisURI.builder()
                .withSentinelMasterId(sentinel.master)
                .withAuthentication(server.getCredentialsProvider())
                .withDatabase(server.getDatabase())
                .withSsl(server);
        RedisURI anySentinel = signIn(RedisURI.Builder.redis("sentinel"), sentinel.username, sentinel.password)
                .withSsl(server)
                .build();
        sentinel.nodes.forEach(
                node -> group.withSentinel(at("sentinel", node, anySentinel).build()));
        RedisURI address = group.build();
        address.setClientName(server.getClientName());
        return address;
    }

    private static RedisURI.Builder at(String topology, String node, RedisURI like) {
        Matcher parts = NODE.matcher(node.strip());
        if (!parts.matches()) {
            throw new IllegalStateException("Write each of " + PREFIX + "." + topology + ".nodes as host:port.");
        }
        return RedisURI.builder(like)
                .withHost(Objects.requireNonNullElse(parts.group(1), parts.group(2)))
                .withPort(Integer.parseInt(parts.group(3)));
    }

    private static RedisURI.Builder signIn(
            RedisURI.Builder builder, @Nullable String username, @Nullable String password) {
        if (password == null || password.isEmpty()) {
            return builder;
        }
        // Given a plain password, Lettuce 7 would start a thread for each handshake.
        return builder.withAuthentication(
                new StaticCredentialsProvider(StringUtils.hasText(username) ? username : null, password.toCharArray()));
    }

    /** Leaves out the passwords. */
    @Override
    public String toString() {
        return PREFIX;
    }
}
