package dev.latchkey.spring.connect;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.util.ClassUtils;

/**
 * Finds the names of the beans that say where the application's Redis is, and creates none of them. Their types are
 * given as text, since Spring Data Redis is optional and Boot 4 has moved its classes.
 */
final class RedisBeans {
    private static final String DATA_REDIS = "org.springframework.data.redis.connection.";

    /** What Spring goes by, in this order, when several beans could be injected. */
    private static final List<Predicate<BeanDefinition>> PREFERENCES = List.of(
            BeanDefinition::isPrimary,
            bean -> !bean.isFallback(),
            bean -> !(bean instanceof AbstractBeanDefinition known) || known.isDefaultCandidate());

    private final ConfigurableListableBeanFactory beans;

    RedisBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    Optional<String> connectionFactory() {
        return theOne(
                "connection factories",
                ofType(DATA_REDIS + "RedisConnectionFactory", DATA_REDIS + "ReactiveRedisConnectionFactory"));
    }

    /**
     * Ignores the bean that Boot makes from the properties: it fills in defaults, so we could not tell what is unset.
     */
    Optional<String> connectionDetails() {
        return theOne(
                "connection details",
                ofType(
                                "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails",
                                "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails")
                        .filter(name -> !isBootsOwn(name)));
    }

    /** Returns any standalone, Sentinel, cluster or other configuration bean. Boot prefers those to its properties. */
    Optional<String> configuration() {
        return ofType(DATA_REDIS + "RedisConfiguration").findFirst();
    }

    /** Tells whether Boot's auto-configuration for Redis declares this bean. */
    boolean isBootsOwn(String name) {
        String declarer = definition(name).getFactoryBeanName();
        return declarer != null
                && declarer.matches(
                        "org\\.springframework\\.boot\\..*(RedisAuto|LettuceConnection|JedisConnection)Configuration");
    }

    private Stream<String> ofType(String... types) {
        ClassLoader loader = beans.getBeanClassLoader();
        return Stream.of(types)
                .filter(type -> ClassUtils.isPresent(type, loader))
                .map(type -> ClassUtils.resolveClassName(type, loader))
                .flatMap(type ->
                        Stream.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, true, false)))
                .distinct()
                .filter(name -> definition(name).isAutowireCandidate());
    }

    private Optional<String> theOne(String what, Stream<String> candidates) {
        List<String> names = candidates.toList();
        for (Predicate<BeanDefinition> preference : PREFERENCES) {
            List<String> preferred = names.stream()
                    .filter(name -> preference.test(definition(name)))
                    .toList();
            names = preferred.isEmpty() ? names : preferred;
        }
        if (names.size() > 1) {
            throw new IllegalStateException("There are several Redis " + what + ", " + names
                    + ". Mark the one for Latchkey as @Primary, or set latchkey.url.");
        }
        return names.stream().findAny();
    }

    /** An object that was registered ready-made has no definition, and gets a plain one. */
    private BeanDefinition definition(String name) {
        try {
            return beans.getMergedBeanDefinition(name);
        } catch (NoSuchBeanDefinitionException e) {
            return new RootBeanDefinition();
        }
    }
}
