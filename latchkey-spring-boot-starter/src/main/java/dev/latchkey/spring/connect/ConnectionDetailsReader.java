package dev.latchkey.spring.connect;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.boot.ssl.SslBundle;

/**
 * A connection details bean, such as Docker Compose and Testcontainers supply. It is read by property name, since its
 * interface has another name and package in each generation of Spring Boot.
 */
final class ConnectionDetailsReader {
    private final BeanWrapper bean;

    ConnectionDetailsReader(Object bean) {
        this.bean = new BeanWrapperImpl(bean);
    }

    RedisSettings settings() {
        return new RedisSettings(
                null,
                read("standalone.host", String.class),
                read("standalone.port", Integer.class),
                first(Integer.class, "sentinel.database", "standalone.database").orElse(0),
                read("username", String.class),
                read("password", String.class),
                null,
                new RedisSettings.Ssl(sslBundle().isPresent(), null),
                new RedisSettings.Sentinel(
                        read("sentinel.master", String.class),
                        nodes("sentinel"),
                        read("sentinel.username", String.class),
                        read("sentinel.password", String.class)),
                new RedisSettings.Nodes(nodes("cluster")),
                new RedisSettings.Nodes(nodes("masterReplica")));
    }

    /** Boot 4 has one bundle, and Boot 3 one for each topology. */
    Optional<SslBundle> sslBundle() {
        return first(SslBundle.class, "sslBundle", "sentinel.sslBundle", "cluster.sslBundle", "standalone.sslBundle");
    }

    private List<String> nodes(String topology) {
        List<?> nodes = read(topology + ".nodes", List.class);
        return nodes == null
                ? List.of()
                : nodes.stream()
                        .map(BeanWrapperImpl::new)
                        .map(node -> node.getPropertyValue("host") + ":" + node.getPropertyValue("port"))
                        .toList();
    }

    private <T> Optional<T> first(Class<T> type, String... paths) {
        return Stream.of(paths)
                .flatMap(path -> Stream.ofNullable(read(path, type)))
                .findFirst();
    }

    private <T> @Nullable T read(String path, Class<T> type) {
        return bean.isReadableProperty(path) ? type.cast(bean.getPropertyValue(path)) : null;
    }
}
