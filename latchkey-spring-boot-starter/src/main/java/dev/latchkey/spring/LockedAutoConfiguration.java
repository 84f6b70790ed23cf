package dev.latchkey.spring;

import dev.latchkey.lock.Locks;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcher;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.transaction.ConfigurableTransactionManager;

/** Makes {@link Locked} work, on the quorum if there is one. */
@AutoConfiguration(
        after = LatchkeyAutoConfiguration.class,
        afterName = {
            "org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration",
            "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration"
        })
@EnableConfigurationProperties(LatchkeyProperties.class)
@Import(LockedAutoConfiguration.Proxying.class)
public final class LockedAutoConfiguration {
    /** Inside method security, so that a refused caller takes no lock, and outside transactions and caches. */
    private static final int ORDER = 1_000;

    private static final Pointcut LOCKED = new AnnotationMatchingPointcut(null, Locked.class, true);

    LockedAutoConfiguration() {}

    /** Taking all the clients makes Spring close them after this bean. */
    @Bean(RunningCalls.BEAN)
    RunningCalls latchkeyRunningCalls(List<Locks> all, ObjectProvider<Locks> primary, LatchkeyProperties properties) {
        return new RunningCalls(all, primary::getObject, properties);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockedMethods latchkeyLockedMethods(ConfigurableListableBeanFactory beans) {
        return new LockedMethods(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @ConditionalOnMissingBean(name = "latchkeyLockedAdvisor")
    static Advisor latchkeyLockedAdvisor(LockedMethods methods, ObjectProvider<RunningCalls> calls) {
        var advisor = new DefaultPointcutAdvisor(LOCKED, new LockedInterceptor(methods, calls::getObject));
        advisor.setOrder(ORDER);
        return advisor;
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @ConditionalOnMissingBean(name = "latchkeyReactiveAdvisor")
    static Advisor latchkeyReactiveAdvisor() {
        return insideTransaction(LockedMethod::isReactive, invocation -> ReactiveLocking.call(invocation));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @ConditionalOnMissingBean(name = "latchkeySnapshotAdvisor")
    static Advisor latchkeySnapshotAdvisor() {
        return insideTransaction(
                method -> !LockedMethod.isReactive(method) && OlderSnapshots.suspendsTransaction(method),
                invocation -> {
                    OlderSnapshots.check(CurrentLease.innermost(), OlderSnapshots.onThread());
                    return invocation.proceed();
                });
    }

    /** It has the lowest precedence, as the transaction advisor does, and stands inside that by being defined later. */
    private static Advisor insideTransaction(Predicate<Method> applies, MethodInterceptor advice) {
        Pointcut methods = new ComposablePointcut(LOCKED).intersection(new StaticMethodMatcher() {
            @Override
            public boolean matches(Method method, Class<?> type) {
                return applies.test(AopUtils.getMostSpecificMethod(method, type));
            }
        });
        return new DefaultPointcutAdvisor(methods, advice);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConfigurableTransactionManager.class)
    static final class WithTransactions {
        private WithTransactions() {}

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static ThreadTransactions latchkeyThreadTransactions() {
            return new ThreadTransactions();
        }
    }

    /** Without this, {@code spring.aop.auto=false} would turn the locks off in silence. */
    static final class Proxying implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
