package dev.latchkey.spring;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.ClassUtils;

/**
 * A connection details bean, such as Docker Compose and Testcontainers supply. It is read by property name, since its
 * interface has another name and package in each generation of Spring Boot.
 */
final class ConnectionDetails {
    private static final List<String> TYPES = List.of(
            "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails",
            "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails");

    private final BeanWrapper bean;

    ConnectionDetails(Object bean) {
        this.bean = new BeanWrapperImpl(bean);
    }

    /** Finds the bean, but not the one that Boot itself makes of the properties, whose defaults hide what is unset. */
    static Optional<String> beanName(ConfigurableListableBeanFactory beans) {
        ClassLoader loader = beans.getBeanClassLoader();
        List<String> names = TYPES.stream()
                .filter(type -> ClassUtils.isPresent(type, loader))
                .map(type -> ClassUtils.resolveClassName(type, loader))
                .flatMap(type -> Stream.of(beans.getBeanNamesForType(type, true, false)))
                .filter(name -> !mirrorsProperties(beans, name))
                .toList();
        if (names.size() <= 1) {
            return names.stream().findAny();
        }
        return Optional.of(names.stream()
                .filter(name -> beans.containsBeanDefinition(name)
                        && beans.getBeanDefinition(name).isPrimary())
                .findAny()
                .orElseThrow(() -> new IllegalStateException("There are several Redis connection details, " + names
                        + ". Mark the one for Latchkey as @Primary, or set latchkey.url.")));
    }

    private static boolean mirrorsProperties(ConfigurableListableBeanFactory beans, String name) {
        String factory = beans.containsBeanDefinition(name)
                ? beans.getBeanDefinition(name).getFactoryBeanName()
                : null;
        return factory != null && factory.matches("org\\.springframework\\.boot\\..*RedisAutoConfiguration");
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
