package dev.latchkey.server.importing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.Cli;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.StockLevel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Imports files into the sale "drop" of an empty Redis. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ImportFixture {
    @AutoClose
    final LocalRedis redis = LocalRedis.start();

    @AutoClose
    final Latchkey latchkey = Latchkey.connect(redis.url());

    Path file;

    @BeforeEach
    void startEmpty(@TempDir Path folder) {
        file = folder.resolve("stock");
        redis.call("FLUSHALL");
    }

    void save(String text) throws IOException {
        Files.write(file, text.getBytes(UTF_8));
    }

    Cli runImport(String... flags) {
        return Cli.run(
                "import", file, "--sale", "drop", "--redis", redis.url(), "--data", file.resolveSibling("data"), flags);
    }

    /** Returns the totals that the import left in an empty Redis. */
    Map<String, Long> imported(String... flags) {
        redis.call("FLUSHALL");
        runImport(flags).exitsWith(0);
        return totals();
    }

    /** Returns the message. */
    String refused(String... flags) {
        redis.call("FLUSHALL");
        Cli refusal = runImport(flags).exitsWith(2);
        assertThat(refusal.out()).isEmpty();
        assertThat(redis.call("DBSIZE")).isEqualTo("0");
        return refusal.err();
    }

    Map<String, Long> totals() {
        return latchkey.sale("drop").levels(Page.FIRST, 10_000).items().stream()
                .collect(toMap(StockLevel::sku, StockLevel::total));
    }
}
