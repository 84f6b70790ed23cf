package dev.latchkey.server.sales;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.Cli;
import dev.latchkey.server.local.DataFolder;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A Redis with the sale "drop", which has sold three of its ten boots, and a ledger that has yet to record it. */
abstract class ShopFixture {
    static final Duration HOLD = Duration.ofHours(1);

    @AutoClose
    final LocalRedis redis = LocalRedis.start();

    @AutoClose
    final Latchkey shop =
            Latchkey.builder(redis.url()).timeout(Duration.ofSeconds(30)).connect();

    @AutoClose
    final HikariDataSource database = new HikariDataSource();

    final String jdbc = "jdbc:h2:mem:" + UUID.randomUUID();
    final SqlLedger ledger = SqlLedger.on(database);
    final Sale drop = create("drop");

    @TempDir
    Path data;

    @BeforeEach
    void openLedger() {
        database.setJdbcUrl(jdbc);
        database.setMaximumPoolSize(2);
        SqlSchema.migrate(database);
    }

    final Sale create(String name) {
        Sale sale = shop.createSale(name, SaleRules.none());
        sale.load(Map.of("BOOT", 10L));
        sale.buy(Order.of("1001", "ann", "BOOT", 3));
        return sale;
    }

    final SaleStatus status() {
        return drop.info().status();
    }

    final String key(String part, String sale) {
        return redis.call("KEYS", "latchkey:*:sale:" + part + ":" + sale).strip();
    }

    /** Suspends a sale as a restart from a snapshot does, with no key missing. */
    final void suspend(String sale) {
        redis.call(
                "HSET",
                key("meta", sale),
                "suspended",
                "of a test",
                "since",
                "1",
                "status_before",
                "open",
                "status",
                "suspended");
    }

    /** Leaves the ledger with an order that Redis lacks. No client has noticed. */
    final void loseAnOrder() {
        ledger.catchUp(drop);
        redis.call("KEYS", "*").lines().forEach(key -> redis.call("COPY", key, key, "DB", "1"));
        drop.buy(Order.of("lost", "bo", "BOOT", 1));
        ledger.catchUp(drop);
        shop.close();
        redis.call("SWAPDB", "0", "1");
    }

    /** Returns the URL of a database that cannot be opened. */
    final String brokenJdbc() {
        return "jdbc:h2:" + data.resolve("absent") + ";IFEXISTS=TRUE";
    }

    /** Gives the data folder a ledger of its own, which has recorded these sales. */
    final void recordLocally(Sale... sales) {
        try (HikariDataSource local = new HikariDataSource()) {
            local.setJdbcUrl(new DataFolder(data).create().jdbcUrl());
            SqlSchema.migrate(local);
            for (Sale sale : sales) {
                SqlLedger.on(local).catchUp(sale);
            }
        }
    }

    final Cli run(String command, String... words) {
        return Cli.run(command, "--redis", redis.url(), "--data", data, "--jdbc", jdbc, words);
    }

    /** Runs a command without naming the ledger. */
    final Cli runAlone(String command, String... words) {
        return Cli.run(command, "--redis", redis.url(), "--data", data, words);
    }
}
