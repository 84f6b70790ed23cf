package dev.latchkey.server.serve;

import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.LockLayoutOptions;
import dev.latchkey.server.cli.SafetyOptions;
import dev.latchkey.server.http.Access;
import dev.latchkey.server.http.Role;
import dev.latchkey.server.http.TokenSource;
import dev.latchkey.server.http.Tokens;
import dev.latchkey.server.local.DataOption;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The command {@code latchkey serve}. */
@Command(
        name = "serve",
        description = {
            "Runs the HTTP service and its console.",
            "With no flags it keeps a Redis and an H2 ledger in the data folder, and listens on this machine only."
        },
        sortOptions = false)
public final class ServeCommand implements Callable<Integer> {
    private final List<Class<?>> additions;

    @Option(names = "--port", paramLabel = "N", description = "0 takes any free one. Default: ${DEFAULT-VALUE}.")
    private int port = 8080;

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            description = "Where to listen. Any but loopback needs a token. Default: 127.0.0.1.")
    private InetAddress bind = InetAddress.getLoopbackAddress();

    @Mixin
    private DataOption data = new DataOption();

    @Option(
            names = "--redis",
            paramLabel = "URL",
            description = "A Redis to use. Default: LATCHKEY_REDIS_URL, or else a local one.")
    private Optional<String> redis = Optional.empty();

    @Option(
            names = "--jdbc",
            paramLabel = "URL",
            description =
                    "A PostgreSQL or MySQL database for the ledger. Default: LATCHKEY_JDBC_URL, or else a local H2.")
    private Optional<String> jdbc = Optional.empty();

    @Option(names = "--no-ledger", description = "Keep no ledger, or leave it to other instances.")
    private boolean noLedger;

    @Mixin
    private SafetyOptions safety = new SafetyOptions();

    @Mixin
    private LockLayoutOptions layout = new LockLayoutOptions();

    @Option(
            names = "--order-token-file",
            paramLabel = "FILE",
            description = "Holds the storefront's token. Default: the token in LATCHKEY_ORDER_TOKEN.")
    private Optional<Path> orderTokenFile = Optional.empty();

    @Option(
            names = "--admin-token-file",
            paramLabel = "FILE",
            description = "Holds the operator's token. Default: the token in LATCHKEY_ADMIN_TOKEN.")
    private Optional<Path> adminTokenFile = Optional.empty();

    @Option(
            names = "--read-token-file",
            paramLabel = "FILE",
            description =
                    "Holds the token for readers of events and orders. Default: the token in LATCHKEY_READ_TOKEN.")
    private Optional<Path> readTokenFile = Optional.empty();

    @Option(
            names = "--max-calls",
            paramLabel = "N",
            description = "Order calls in flight, past which they wait for up to 1 s and then get 429; as many reads,"
                    + " and as many waits for locks and for events. Default: ${DEFAULT-VALUE}.")
    private int maxCalls = 256;

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    /** Creates the command. */
    public ServeCommand() {
        this(List.of());
    }

    /** Creates the command with further Spring components, such as the benchmark's rival endpoints. */
    public ServeCommand(List<Class<?>> additions) {
        this.additions = List.copyOf(additions);
    }

    @Override
    public Integer call() throws InterruptedException {
        ServiceSettings settings = settings();
        Service service = new Service(settings, additions);
        CountDownLatch stopped = new CountDownLatch(1);
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> {
                            service.close();
                            stopped.countDown();
                        },
                        "latchkey-shutdown"));
        announce(settings, service.url());
        stopped.await();
        return ExitCodes.OK;
    }

    private ServiceSettings settings() {
        Tokens tokens = tokens();
        Optional<String> redisUrl = redis.or(() -> DataOption.variable("LATCHKEY_REDIS_URL"));
        if (noLedger && jdbc.isPresent()) {
            throw new IllegalArgumentException("--no-ledger and --jdbc contradict each other. Leave one out.");
        } else if (redisUrl.isEmpty() && safety.replicas().orElse(0) > 0) {
            throw new IllegalArgumentException("The local Redis has no replicas. Give --redis with --replicas.");
        }
        Map<String, Object> properties = new HashMap<>();
        safety.replicas().ifPresent(count -> properties.put("latchkey.replicas", count));
        if (safety.allowsEviction()) {
            properties.put("latchkey.allow-eviction", true);
        }
        if (layout.redisson()) {
            properties.put("latchkey.redisson-compatible", true);
        }
        layout.keyPrefix().ifPresent(prefix -> properties.put("latchkey.key-prefix", prefix));
        return new ServiceSettings(
                new Access(bind, port, tokens, maxCalls),
                data.folder(),
                redisUrl,
                jdbc.or(() -> DataOption.variable("LATCHKEY_JDBC_URL")),
                !noLedger,
                properties);
    }

    private Tokens tokens() {
        Tokens tokens = Tokens.NONE;
        for (TokenSource source : List.of(
                new TokenSource(Role.SHOP, orderTokenFile),
                new TokenSource(Role.ADMIN, adminTokenFile),
                new TokenSource(Role.READER, readTokenFile))) {
            Optional<String> token = token(source.file(), source.variable());
            tokens = token.isPresent() ? tokens.with(source, token.get()) : tokens;
        }
        return tokens;
    }

    /**
     * An empty variable is refused as too short and not taken as unset, so that a secret that failed to arrive does not
     * leave the service open.
     */
    private static Optional<String> token(Optional<Path> file, String variable) {
        try {
            return Optional.ofNullable(file.isPresent() ? Files.readString(file.get()) : System.getenv(variable))
                    .map(String::strip);
        } catch (IOException e) {
            // The name is not shown, in case it is the token itself.
            throw new IllegalArgumentException(
                    "Cannot read the file that is to stand in for " + variable + " ("
                            + e.getClass().getSimpleName() + "). Name a text file that holds the token.",
                    e);
        }
    }

    private void announce(ServiceSettings settings, String url) {
        String local = "local, in " + settings.folder().path();
        String ledger = settings.jdbcUrl().isPresent() ? "external" : local;
        PrintWriter out = spec.commandLine().getOut();
        out.println("Redis:   " + (settings.redisUrl().isPresent() ? "external" : local));
        out.println("Ledger:  " + (settings.ledger() ? ledger : "none"));
        out.println("Access:  " + (settings.access().tokens().required() ? "by token" : "this machine, with no token"));
        out.println("Latchkey is ready at " + url);
        out.flush();
    }
}
