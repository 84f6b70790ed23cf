package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Client.order;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.http.Access;
import dev.latchkey.server.http.Limits;
import dev.latchkey.server.http.Tokens;
import dev.latchkey.server.local.DataFolder;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two instances with {@code --redis} and {@code --jdbc}, on the PostgreSQL of {@code .ci/with-databases}. */
@Tag("full")
@StartsService
class SharedLedgerTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String SALE = "/v1/sales/drop";

    private final String database =
            Objects.requireNonNull(System.getenv("LATCHKEY_POSTGRESQL_URL"), "Run this under .ci/with-databases.");
    private final int port = URI.create(database.substring("jdbc:".length())).getPort();
    private final String schema = "serve_" + System.nanoTime();

    @TempDir
    Path folder;

    @Test
    void ordersGoOnWhileTheDatabaseIsAwayAndAnotherInstanceRecordsThem() throws SQLException {
        try (Connection connection = DriverManager.getConnection(database);
                Statement sql = connection.createStatement();
                LocalRedis redis = LocalRedis.start();
                FaultProxy network = FaultProxy.to(port)) {
            sql.execute("CREATE SCHEMA " + schema);
            String jdbcUrl = through(network);
            try (Service survivor = instance(redis, jdbcUrl)) {
                try (Service leaver = instance(redis, jdbcUrl)) {
                    Client api = new Client(leaver.url());
                    api.put(SALE, "{'stock': {'A': 10}}").ok();
                    api.put(SALE + "/orders/before", order("ann", "A", 1)).ok();

                    network.refuse();
                    network.cut();
                    api.put(SALE + "/orders/during", order("bo", "A", 2)).ok();
                    api.get(SALE + "/ledger").problem(503, "LEDGER_UNAVAILABLE");
                    api.get("/actuator/health").ok();
                }
                network.heal();

                await().atMost(PATIENCE).until(() -> unitsRecorded(sql) == 3);
                assertThat(folder).isEmptyDirectory();
            } finally {
                sql.execute("DROP SCHEMA " + schema + " CASCADE");
            }
        }
    }

    @Test
    void aDatabaseThatFreezesDuringACallGetsItAnAnswerWithinTheTimeLimit() throws Exception {
        try (Connection connection = DriverManager.getConnection(database);
                Statement sql = connection.createStatement();
                LocalRedis redis = LocalRedis.start();
                FaultProxy network = FaultProxy.to(port)) {
            sql.execute("CREATE SCHEMA " + schema);
            Limits brief = new Limits(Duration.ofSeconds(6), 100, 100, 1 << 20, 100, Duration.ofSeconds(1));
            try (Service service = instance(redis, through(network), brief)) {
                Client api = new Client(service.url());
                Interception frozen = network.holdRequest("asked-of-a-frozen-database");

                api.put("/v1/sales/asked-of-a-frozen-database", "{}").problem(503, "LEDGER_UNAVAILABLE");

                frozen.awaitCaught(PATIENCE);
                frozen.release();
                api.put(SALE, "{}").ok();
            } finally {
                sql.execute("DROP SCHEMA " + schema + " CASCADE");
            }
        }
    }

    private String through(FaultProxy network) {
        return database.replace(":" + port + "/", ":" + network.port() + "/") + "&sslmode=disable&currentSchema="
                + schema;
    }

    private Service instance(LocalRedis redis, String jdbcUrl) {
        return instance(redis, jdbcUrl, Limits.DEFAULT);
    }

    private Service instance(LocalRedis redis, String jdbcUrl, Limits limits) {
        Access access = new Access(InetAddress.getLoopbackAddress(), 0, Tokens.NONE, 4, limits);
        return new Service(
                new ServiceSettings(
                        access, new DataFolder(folder), Optional.of(redis.url()), Optional.of(jdbcUrl), true, Map.of()),
                List.of());
    }

    private long unitsRecorded(Statement sql) throws SQLException {
        try (ResultSet sum = sql.executeQuery("SELECT SUM(quantity) FROM " + schema + ".latchkey_order_lines")) {
            sum.next();
            return sum.getLong(1);
        }
    }
}
