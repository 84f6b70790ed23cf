package dev.latchkey.server.http;

import jakarta.servlet.Filter;
import org.apache.tomcat.util.buf.EncodedSolidusHandling;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.http.converter.HttpMessageConverters;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.handler.MappedInterceptor;

/** Puts this package in front of every call. */
@Configuration(proxyBeanMethods = false)
@Import(Failures.class)
public final class HttpSetup implements WebMvcConfigurer {
    HttpSetup() {}

    @Bean
    Connections connections(Access access) {
        return new Connections(access.limits());
    }

    /** It runs after Boot's own, so that no property can move the service to an address that was not checked. */
    @Bean
    WebServerFactoryCustomizer<TomcatServletWebServerFactory> tomcat(Access access, Connections connections) {
        return factory -> {
            factory.setAddress(access.address());
            factory.setPort(access.port());
            factory.setProtocol(WatchedProtocol.class.getName());
            factory.addContextValves(new Buffering(access.tokens()));
            factory.addContextCustomizers(
                    context -> context.getParent().getPipeline().addValve(new ProblemValve()));
            factory.addConnectorCustomizers(connector -> {
                connector.setEncodedSolidusHandling(EncodedSolidusHandling.PASS_THROUGH.getValue());
                connector.setEncodedReverseSolidusHandling(EncodedSolidusHandling.PASS_THROUGH.getValue());
                WatchedProtocol protocol = (WatchedProtocol) connector.getProtocolHandler();
                protocol.setMaxThreads(Gate.threadsFor(access.maxCalls()));
                protocol.watch(connector, connections);
            });
        };
    }

    @Bean
    FilterRegistrationBean<Filter> ownSiteOnly(Access access) {
        FilterRegistrationBean<Filter> filter = first(new OwnSiteOnly());
        filter.setEnabled(!access.tokens().required());
        return filter;
    }

    @Bean
    FilterRegistrationBean<Filter> literalSemicolons() {
        return first(new LiteralSemicolons());
    }

    @Bean
    FilterRegistrationBean<Filter> healthDetails(Access access) {
        FilterRegistrationBean<Filter> filter = new FilterRegistrationBean<>(new HealthDetails(access.tokens()));
        filter.addUrlPatterns("/actuator/health/*");
        return filter;
    }

    /** As a bean it also guards the actuator, which an interceptor that is added to the registry would not. */
    @Bean
    MappedInterceptor gate(Access access) {
        return new MappedInterceptor(null, new Gate(access.tokens(), access.maxCalls()));
    }

    @Override
    public void configureMessageConverters(HttpMessageConverters.ServerBuilder converters) {
        converters.addCustomConverter(new JsonBodies());
    }

    private static FilterRegistrationBean<Filter> first(Filter filter) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(filter);
        registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
        return registration;
    }
}
