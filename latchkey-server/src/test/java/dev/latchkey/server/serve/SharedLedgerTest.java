package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Client.order;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.http.Access;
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
class SharedLedgerTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String SALE = "/v1/sales/drop";

    private final String database =
            Objects.requireNonNull(System.getenv("LATCHKEY_POSTGRESQL_URL"), "Run this under .ci/with-databases.");
    private final String schema = "serve_" + System.nanoTime();

    @TempDir
    Path folder;

    @Test
    void ordersGoOnWhileTheDatabaseIsAwayAndAnotherInstanceRecordsThem() throws SQLException {
        int port = URI.create(database.substring("jdbc:".length())).getPort();
        try (Connection connection = DriverManager.getConnection(database);
                Statement sql = connection.createStatement();
                LocalRedis redis = LocalRedis.start();
                FaultProxy network = FaultProxy.to(port)) {
            sql.execute("CREATE SCHEMA " + schema);
            String jdbcUrl =
                    database.replace(":" + port + "/", ":" + network.port() + "/") + "&currentSchema=" + schema;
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

    private Service instance(LocalRedis redis, String jdbcUrl) {
        Access access = new Access(InetAddress.getLoopbackAddress(), 0, Tokens.NONE, 4);
        return new Service(
                new Settings(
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
