package dev.latchkey.server.serve;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.LatchkeyException;
import dev.latchkey.server.api.ApiConfiguration;
import dev.latchkey.server.console.ConsoleConfiguration;
import dev.latchkey.server.console.ShellCommands;
import dev.latchkey.server.http.Access;
import dev.latchkey.server.http.HttpConfiguration;
import dev.latchkey.server.orders.OrderHistoryController;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.boot.webmvc.autoconfigure.error.ErrorMvcAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;

/** A running service. It stops its parts in the reverse of their starting order, so calls drain while Redis still runs. */
public final class Service implements AutoCloseable {
    private static final int CONNECTIONS = 4;
    private static final Duration CONNECTION_WAIT = Duration.ofSeconds(5);

    private final Deque<Runnable> stops = new ArrayDeque<>();
    private final String url;

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration(exclude = ErrorMvcAutoConfiguration.class)
    @Import({HttpConfiguration.class, ApiConfiguration.class, OrderHistoryController.class, ConsoleConfiguration.class})
    static final class Application {}

    /**
     * Starts the stores that the settings leave to it, and then listens.
     *
     * @param additions further Spring components
     */
    public Service(ServiceSettings settings, List<Class<?>> additions) {
        tryPort(settings.access());
        try {
            String redisUrl = settings.redisUrl().orElseGet(() -> startRedis(settings));
            Optional<HikariDataSource> database =
                    settings.ledger() ? Optional.of(openDatabase(settings)) : Optional.empty();
            ConfigurableApplicationContext spring = startSpring(settings, redisUrl, database, additions);
            stops.push(spring::close);
            int port = Objects.requireNonNull(((WebServerApplicationContext) spring).getWebServer())
                    .getPort();
            url = "http://" + hostOf(settings.access().address()) + ":" + port;
        } catch (RuntimeException e) {
            close();
            throw explained(e);
        }
    }

    /** Returns where it can be reached from this machine. */
    public String url() {
        return url;
    }

    /** Stops taking calls, answers those in flight, and stops the local stores. A second call does nothing. */
    @Override
    public synchronized void close() {
        while (!stops.isEmpty()) {
            stops.pop().run();
        }
    }

    /** Checks the port before a large Redis takes time to load, and reports the cause, which Tomcat would only log. */
    private static void tryPort(Access access) {
        try {
            new ServerSocket(access.port(), 1, access.address()).close();
        } catch (IOException e) {
            throw new IllegalStateException(
                    "Cannot listen on port " + access.port() + " of "
                            + access.address().getHostAddress() + " (" + e.getMessage()
                            + "). Choose another --port or --bind.",
                    e);
        }
    }

    private String startRedis(ServiceSettings settings) {
        SupervisedRedis redis = new SupervisedRedis(settings.folder());
        stops.push(redis::close);
        return redis.url();
    }

    private HikariDataSource openDatabase(ServiceSettings settings) {
        String url =
                settings.jdbcUrl().orElseGet(() -> settings.folder().create().jdbcUrl());
        try {
            DriverManager.getDriver(url);
        } catch (SQLException e) {
            throw new IllegalArgumentException(
                    "The JDBC URL must be like jdbc:postgresql://host/database?user=NAME&password=SECRET, or the same"
                            + " with jdbc:mysql.",
                    e);
        }
        HikariDataSource pool = new TimeLimitedDataSource();
        stops.push(pool::close);
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(CONNECTIONS);
        pool.setConnectionTimeout(CONNECTION_WAIT.toMillis());
        return pool;
    }

    private static ConfigurableApplicationContext startSpring(
            ServiceSettings settings, String redisUrl, Optional<HikariDataSource> database, List<Class<?>> additions) {
        Map<String, Object> properties = new HashMap<>(settings.properties());
        // In place of the usual places, where another program's application.properties may lie.
        properties.put("spring.config.location", "classpath:dev/latchkey/server/serve/service.properties");
        properties.put("latchkey.url", redisUrl);
        properties.put("latchkey.ledger.enabled", database.isPresent());
        StandardEnvironment environment = new StandardEnvironment();
        environment.getPropertySources().addFirst(new MapPropertySource("flags", properties));

        SpringApplication application = new SpringApplication(Application.class);
        application.addPrimarySources(additions);
        application.setEnvironment(environment);
        application.addInitializers(context -> {
            context.getBeanFactory().registerSingleton("access", settings.access());
            context.getBeanFactory().registerSingleton("shellCommands", shellCommands(settings));
            database.ifPresent(pool -> context.getBeanFactory().registerSingleton("ledgerDatabase", pool));
        });
        return application.run();
    }

    private static ShellCommands shellCommands(ServiceSettings settings) {
        return new ShellCommands(
                settings.access().tokens(),
                settings.folder().path(),
                settings.redisUrl().isPresent(),
                settings.ledger(),
                settings.jdbcUrl().isPresent(),
                settings.properties());
    }

    private static String hostOf(InetAddress address) {
        String host = address.isAnyLocalAddress() ? "127.0.0.1" : address.getHostAddress();
        return host.contains(":") ? "[" + host + "]" : host;
    }

    /** Finds, under Spring's wrappers, the cause that a user can act on. */
    private static RuntimeException explained(RuntimeException failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof InvalidConfigurationPropertyValueException invalid) {
                return new IllegalArgumentException(invalid.getReason(), failure);
            } else if (cause instanceof LatchkeyException || cause instanceof IllegalArgumentException) {
                return (RuntimeException) cause;
            }
        }
        return failure;
    }
}
