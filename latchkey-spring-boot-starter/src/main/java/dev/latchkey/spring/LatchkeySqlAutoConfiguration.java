package dev.latchkey.spring;

import dev.latchkey.Latchkey;
import dev.latchkey.spring.consumer.SubscriptionLifecycle;
import dev.latchkey.sql.LedgerWatch;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.jdbc.datasource.DataSourceUtils;

/** Provides the {@link TransactionalFence}, and the {@link SqlLedger} if {@code latchkey.ledger.enabled} is true. */
@AutoConfiguration(
        after = LatchkeyAutoConfiguration.class,
        afterName = {
            "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration",
            "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration"
        })
@EnableConfigurationProperties(LatchkeyProperties.class)
public final class LatchkeySqlAutoConfiguration {
    /** Asked for by name, since an application may have watches of its own. */
    static final String WATCH = "latchkeyLedgerWatch";

    LatchkeySqlAutoConfiguration() {}

    /** A marker bean. Depending on it makes Spring create the tables first. */
    record Tables() {}

    /** Runs after Flyway and Liquibase, which refuse a schema that is not empty and has no history. */
    @Bean
    @Lazy(false)
    @DependsOnDatabaseInitialization
    @ConditionalOnExpression("${latchkey.create-tables:${latchkey.ledger.enabled:false}}")
    Tables latchkeyTables(ObjectProvider<DataSource> databases) {
        SqlSchema.migrate(theOne(databases));
        return new Tables();
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnBooleanProperty("latchkey.ledger.enabled")
    @DependsOnDatabaseInitialization
    SqlLedger latchkeyLedger(
            ObjectProvider<DataSource> databases, Optional<Tables> tables, LatchkeyProperties properties) {
        return SqlLedger.on(theOne(databases)).withGroup(properties.ledger().group());
    }

    private static DataSource theOne(ObjectProvider<DataSource> databases) {
        DataSource database = databases.getIfUnique();
        if (database == null) {
            throw new IllegalStateException("latchkey.ledger.enabled and latchkey.create-tables need one DataSource."
                    + " Add spring-boot-starter-jdbc and set spring.datasource.url, or mark one as @Primary.");
        }
        return database;
    }

    /** Left out whole if the application has its own follower, since it may then have several ledgers or clients. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnMissingBean(name = "latchkeyLedgerFollower")
    @ConditionalOnBooleanProperty("latchkey.ledger.enabled")
    static final class Following {
        @Bean
        SmartLifecycle latchkeyLedgerFollower(SqlLedger ledger, Latchkey latchkey) {
            return SubscriptionLifecycle.stoppedAfterHolders(() -> ledger.followAll(latchkey));
        }

        @Bean(WATCH)
        LedgerWatch latchkeyLedgerWatch(SqlLedger ledger, Latchkey latchkey) {
            return ledger.watch(latchkey);
        }

        @Bean
        SmartLifecycle latchkeyLedgerSurveys(@Qualifier(WATCH) LedgerWatch watch) {
            return SubscriptionLifecycle.stoppedBeforeHolders(watch::start);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(DataSourceUtils.class)
    @ConditionalOnSingleCandidate(DataSource.class)
    static final class Fence {
        @Bean
        @ConditionalOnMissingBean
        TransactionalFence latchkeyFence(DataSource database, Optional<Tables> tables) {
            return new TransactionalFence(database);
        }
    }
}
