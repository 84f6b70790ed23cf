package dev.latchkey.spring;

import dev.latchkey.Latchkey;
import dev.latchkey.spring.annotation.AnnotationReader;
import dev.latchkey.spring.consumer.ConsumerAttributes;
import dev.latchkey.spring.consumer.SaleConsumers;
import dev.latchkey.spring.consumer.SubscriptionLifecycle;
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
    private static final AnnotationReader<ConsumerAttributes> CONSUMERS = new AnnotationReader<>(
            SaleConsumer.class, consumer -> new ConsumerAttributes(consumer.sale(), consumer.group()));

    SaleConsumerAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean(name = "latchkeySaleConsumers")
    SmartLifecycle latchkeySaleConsumers(
            ConfigurableListableBeanFactory beans, ObjectProvider<Latchkey> latchkey, LatchkeyProperties properties) {
        return SubscriptionLifecycle.stoppedBeforeHolders(
                () -> SaleConsumers.start(beans, CONSUMERS, latchkey::getObject, properties.connectLazily()));
    }
}
