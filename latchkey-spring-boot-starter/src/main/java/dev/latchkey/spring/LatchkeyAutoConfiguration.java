package dev.latchkey.spring;

import dev.latchkey.Latchkey;
import dev.latchkey.QuorumLocks;
import dev.latchkey.lock.LockListener;
import dev.latchkey.spring.connect.RedisLocator;
import dev.latchkey.spring.locked.RunningCalls;
import dev.latchkey.spring.observe.CompositeListener;
import dev.latchkey.stock.StockListener;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/** Provides the {@link Latchkey} bean, and {@link QuorumLocks} if a quorum is configured. */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
            "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration"
        })
@EnableConfigurationProperties(LatchkeyProperties.class)
public final class LatchkeyAutoConfiguration {
    LatchkeyAutoConfiguration() {}

    @Bean(RedisLocator.CLIENT_BEAN)
    @ConditionalOnMissingBean
    @Conditional(UnlessOnlyAQuorum.class)
    Latchkey latchkey(
            LatchkeyProperties properties,
            ConfigurableListableBeanFactory beans,
            Environment environment,
            ObjectProvider<LockListener> lockListeners,
            ObjectProvider<StockListener> stockListeners) {
        String url = properties.url();
        Latchkey.Builder builder = url == null || url.isBlank()
                ? new RedisLocator(beans, environment, properties.connectLazily()).locate()
                : Latchkey.builder(url);
        set("lease", properties.lease(), builder::lease);
        set("key-prefix", properties.keyPrefix(), builder::keyPrefix);
        set("max-hold", properties.maxHold(), builder::maxHold);
        set("timeout", properties.timeout(), builder::timeout);
        set("replicas", properties.replicas(), builder::replicas);
        CompositeListener.asOne(LockListener.class, lockListeners).ifPresent(builder::lockListener);
        CompositeListener.asOne(StockListener.class, stockListeners).ifPresent(builder::stockListener);
        builder.shutdownWait(RunningCalls.closeWait(properties.shutdownWait()))
                .allowEviction(properties.allowEviction())
                .redissonCompatible(properties.redissonCompatible());
        return properties.connectLazily() ? builder.connectLazily() : builder.connect();
    }

    @Bean
    @Primary
    @ConditionalOnMissingBean
    @Conditional(OnQuorum.class)
    QuorumLocks quorumLocks(LatchkeyProperties properties, ObjectProvider<LockListener> listeners) {
        if (properties.redissonCompatible()) {
            throw new IllegalStateException("A quorum's locks do not exclude Redisson's. Finish the move from Redisson"
                    + " and remove latchkey.redisson-compatible before you set latchkey.quorum.urls.");
        }
        QuorumLocks.Builder builder = QuorumLocks.builder(properties.quorum().urls());
        set("lease", properties.lease(), builder::lease);
        set("key-prefix", properties.keyPrefix(), builder::keyPrefix);
        set("max-hold", properties.maxHold(), builder::maxHold);
        set("timeout", properties.timeout(), builder::timeout);
        set("quorum.max-lease", properties.quorum().maxLease(), builder::maxLease);
        CompositeListener.asOne(LockListener.class, listeners).ifPresent(builder::lockListener);
        builder.shutdownWait(RunningCalls.closeWait(properties.shutdownWait()))
                .allowEviction(properties.allowEviction())
                .restartGuard(properties.quorum().restartGuard());
        return properties.connectLazily() ? builder.connectLazily() : builder.connect();
    }

    private static <T> void set(String property, @Nullable T value, Consumer<T> option) {
        try {
            Optional.ofNullable(value).ifPresent(option);
        } catch (IllegalArgumentException e) {
            throw new InvalidConfigurationPropertyValueException("latchkey." + property, value, e.getMessage());
        }
    }

    private static boolean hasQuorum(Environment environment) {
        return !Binder.get(environment)
                .bind("latchkey.quorum.urls", Bindable.listOf(String.class))
                .orElseGet(List::of)
                .isEmpty();
    }

    static final class OnQuorum implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return hasQuorum(context.getEnvironment());
        }
    }

    /** An application that names only a quorum must not need another Redis on localhost. */
    static final class UnlessOnlyAQuorum implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            Environment environment = context.getEnvironment();
            return !hasQuorum(environment)
                    || StringUtils.hasText(environment.getProperty("latchkey.url"))
                    || RedisLocator.isConfigured(Objects.requireNonNull(context.getBeanFactory()), environment);
        }
    }
}
