package dev.latchkey.server.recovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.Cli;
import dev.latchkey.server.local.DataFolder;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** This JVM stands where the service would: it has published its Redis, and has the local ledger open. */
class ReconcileAndRebuildTest {
    private static final StockLevel BOOTS = new StockLevel("BOOT", 10, 7, 0, 3);

    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @AutoClose
    private final Latchkey latchkey = Latchkey.connect(redis.url());

    private final Sale sale = latchkey.createSale("drop", SaleRules.none());
    private DataFolder.Publication published;
    private HikariDataSource database;

    @TempDir
    Path data;

    @BeforeEach
    void sell() {
        DataFolder folder = new DataFolder(data);
        published = folder.publishRedisUrl(redis.url());
        sale.load(Map.of("BOOT", 10L));
        sale.buy(Order.of("order", "ann", "BOOT", 3));
        database = record(folder.jdbcUrl());
    }

    @AfterEach
    void stop() {
        database.close();
        published.close();
    }

    @Test
    void aLedgerThatIsMerelyBehindAgrees() {
        sale.buy(Order.of("later", "bob", "BOOT", 1));
        assertThat(run("reconcile").exitsWith(0).out())
                .contains("consistent", "2 orders", "agrees with Redis on 1 SKU");
    }

    @Test
    void aChangedLedgerIsFound() throws Exception {
        execute(database, "UPDATE latchkey_levels SET sold = 2, available = 8");

        assertThat(run("reconcile", "--sale", "drop").exitsWith(1).out())
                .contains("BOOT: Redis has total 10, held 0, sold 3; the ledger has total 10, held 0, sold 2");
        assertThat(run("reconcile", "--json")
                        .exitsWith(1)
                        .json()
                        .at("/0/ledger/levels/differing")
                        .asInt())
                .isOne();
        run("reconcile", "--no-ledger").exitsWith(0);
    }

    @Test
    void aStalledLedgerIsFound() throws Exception {
        sale.buy(Order.of("later", "bob", "BOOT", 1));
        execute(database, "DROP TABLE latchkey_order_lines");
        assertThatThrownBy(() -> SqlLedger.on(database).catchUp(sale)).isInstanceOf(DatabaseException.class);

        assertThat(run("reconcile").exitsWith(1).out()).contains("NEEDS ATTENTION", "1 event behind");
    }

    @Test
    void aMissingOrderRecordIsFound() {
        redis.call("HDEL", redis.call("KEYS", "*:sale:orders:drop"), "order");
        assertThat(run("reconcile", "--no-ledger").exitsWith(1).out())
                .contains("by the orders total 10, held 0, sold 0");
    }

    @Test
    void anotherProcessRebuildsALostSaleFromTheOpenLedger() throws Exception {
        redis.call("FLUSHALL");
        assertThat(run("reconcile").exitsWith(1).out()).contains("latchkey recover --sale drop");

        Path log = data.resolve("log");
        Process rebuild = Cli.process(Cli.QUICK_START, "rebuild", "--sale", "drop", "--data", data)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        new Cli(rebuild.waitFor(), Files.readString(log), "").exitsWith(0);

        assertThat(sale.stock("BOOT")).isEqualTo(BOOTS);
        assertThat(sale.info().status()).isEqualTo(SaleStatus.PAUSED);
    }

    @Test
    void aRebuildOverwritesNothingAndInventsNothing() {
        assertThat(run("rebuild", "--sale", "drop").exitsWith(2).err()).contains("Redis still has");
        assertThat(run("rebuild", "--sale", "typo").exitsWith(2).err()).contains("no sale 'typo'");
        assertThat(run("reconcile", "--sale", "typo").exitsWith(2).err()).contains("typo");
        Cli.run("rebuild", "--sale", "drop", "--redis", redis.url(), "--data", data.resolve("other"))
                .exitsWith(2);
        assertThat(data.resolve("other")).doesNotExist();
        assertThat(sale.stock("BOOT")).isEqualTo(BOOTS);
    }

    @Test
    void anotherRedisIsNotCopiedIntoTheLocalLedger() {
        try (LocalRedis production = LocalRedis.start();
                Latchkey other = Latchkey.connect(production.url())) {
            other.createSale("real", SaleRules.none());

            assertThat(run("reconcile", "--sale", "real", "--redis", production.url())
                            .exitsWith(0)
                            .out())
                    .contains("Ledger: not checked");
            assertThat(SqlLedger.on(database).sales()).containsExactly("drop");
        }
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(strings = {"POSTGRESQL", "MYSQL"})
    void aSaleComesBackFromARealDatabase(String kind) throws Exception {
        String server = Objects.requireNonNull(System.getenv("LATCHKEY_" + kind + "_URL"), "Run .ci/with-databases.");
        String name = "rebuild_" + UUID.randomUUID().toString().replace("-", "");
        try (HikariDataSource admin = pool(server)) {
            execute(admin, "CREATE DATABASE " + name);
        }
        String url = server.replaceFirst("/\\w*\\?", "/" + name + "?");
        run("import", "--sample", "--dry-run", "--jdbc", url).exitsWith(0);
        record(url).close();
        redis.call("FLUSHALL");

        run("import", "--sample", "--sale", "drop", "--jdbc", url).exitsWith(4);
        run("rebuild", "--sale", "drop", "--jdbc", url, "--resume").exitsWith(0);
        redis.call("FLUSHALL");
        run("recover", "--sale", "drop", "--jdbc", url, "--resume").exitsWith(0);

        assertThat(sale.stock("BOOT")).isEqualTo(BOOTS);
        assertThat(sale.info().status()).isEqualTo(SaleStatus.OPEN);
        run("reconcile", "--jdbc", url).exitsWith(0);
        assertThat(run("reconcile", "--jdbc", url.replace("password=", "password=hunter2"))
                        .exitsWith(3)
                        .err())
                .doesNotContain("hunter2");
    }

    private HikariDataSource record(String url) {
        HikariDataSource pool = pool(url);
        SqlSchema.migrate(pool);
        SqlLedger.on(pool).catchUp(sale);
        return pool;
    }

    private static HikariDataSource pool(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(2);
        return pool;
    }

    static void execute(HikariDataSource pool, String sql) throws Exception {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private Cli run(Object... words) {
        return Cli.run(words, "--data", data);
    }
}
