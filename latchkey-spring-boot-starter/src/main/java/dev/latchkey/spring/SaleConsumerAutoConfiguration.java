package dev.latchkey.spring;

import dev.latchkey.Latchkey;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;

/** Makes {@link SaleConsumer} work. */
@AutoConfiguration(after = LatchkeyAutoConfiguration.class)
@EnableConfigurationProperties(LatchkeyProperties.class)
public final class SaleConsumerAutoConfiguration {
    SaleConsumerAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean(name = "latchkeySaleConsumers")
    SmartLifecycle latchkeySaleConsumers(
            ConfigurableListableBeanFactory beans, ObjectProvider<Latchkey> latchkey, LatchkeyProperties properties) {
        return Subscriptions.stoppedBeforeHolders(() -> {
            List<ConsumerMethod> methods = ConsumerMethod.allIn(beans);
            return methods.isEmpty()
                    ? () -> {}
                    : SaleConsumers.start(methods, latchkey.getObject(), properties.connectLazily());
        });
    }
}
