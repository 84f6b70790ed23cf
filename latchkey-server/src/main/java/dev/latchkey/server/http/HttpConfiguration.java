package dev.latchkey.server.http;

import dev.latchkey.Latchkey;
import jakarta.servlet.Filter;
import java.util.List;
import org.apache.tomcat.util.buf.EncodedSolidusHandling;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.http.converter.HttpMessageConverters;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.handler.MappedInterceptor;

/** Installs this package's protocol, valves, filters and interceptor in Tomcat and Spring. */
@Configuration(proxyBeanMethods = false)
@Import(ProblemAdvice.class)
public final class HttpConfiguration implements WebMvcConfigurer {
    HttpConfiguration() {}

    @Bean
    ConnectionLimiter connectionLimiter(Access access) {
        return new ConnectionLimiter(access.limits());
    }

    @Bean
    Workers workers(Access access, ObjectProvider<Latchkey> clients) {
        // Tomcat is set up before the client is.
        SingletonSupplier<Latchkey> client = SingletonSupplier.of(clients::getObject);
        return new Workers(
                access.maxCalls(), access.limits(), calls -> client.obtain().batch(calls));
    }

    @Bean
    LongPolls longPolls(Access access) {
        return new LongPolls(access.maxCalls());
    }

    @Bean
    OrderGatherer orderGatherer(Workers workers) {
        return new OrderGatherer(workers);
    }

    /** It runs after Boot's own, so that no property can move the service to an address that was not checked. */
    @Bean
    WebServerFactoryCustomizer<TomcatServletWebServerFactory> tomcat(
            Access access, ConnectionLimiter limiter, Workers workers) {
        return factory -> {
            factory.setAddress(access.address());
            factory.setPort(access.port());
            factory.setProtocol(LimitedHttpProtocol.class.getName());
            factory.addContextValves(new BufferingValve(access.tokens()));
            factory.addContextCustomizers(
                    context -> context.getParent().getPipeline().addValve(new ProblemValve()));
            factory.addConnectorCustomizers(connector -> {
                connector.setEncodedSolidusHandling(EncodedSolidusHandling.PASS_THROUGH.getValue());
                connector.setEncodedReverseSolidusHandling(EncodedSolidusHandling.PASS_THROUGH.getValue());
                LimitedHttpProtocol protocol = (LimitedHttpProtocol) connector.getProtocolHandler();
                // Tomcat would otherwise allocate the buffers of every request past the 200th anew.
                protocol.setProcessorCache(protocol.getProcessorCache() + access.maxCalls());
                protocol.limitBy(connector, limiter, workers);
            });
        };
    }

    @Bean
    FilterRegistrationBean<Filter> sameOriginFilter(Access access) {
        FilterRegistrationBean<Filter> filter = first(new SameOriginFilter());
        filter.setEnabled(!access.tokens().required());
        return filter;
    }

    @Bean
    FilterRegistrationBean<Filter> semicolonFilter() {
        return first(new SemicolonFilter());
    }

    @Bean
    FilterRegistrationBean<Filter> healthDetailsFilter(Access access) {
        FilterRegistrationBean<Filter> filter = new FilterRegistrationBean<>(new HealthDetailsFilter(access.tokens()));
        filter.addUrlPatterns("/actuator/health/*");
        return filter;
    }

    /** As a bean it also guards the actuator, which an interceptor that is added to the registry would not. */
    @Bean
    MappedInterceptor admissionInterceptor(Access access, Workers workers, LongPolls longPolls) {
        return new MappedInterceptor(
                null, new AdmissionInterceptor(access.tokens(), access.maxCalls(), workers, longPolls));
    }

    @Override
    public void configureMessageConverters(HttpMessageConverters.ServerBuilder converters) {
        converters.addCustomConverter(new JsonBodyConverter());
    }

    @Override
    public void addReturnValueHandlers(List<HandlerMethodReturnValueHandler> handlers) {
        handlers.add(new FutureReturnHandler());
    }

    private static FilterRegistrationBean<Filter> first(Filter filter) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(filter);
        registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
        return registration;
    }
}
