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
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Imports files into the sale "drop" of an empty Redis. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ImportFixture {
    @AutoClose
    final LocalRedis redis = LocalRedis.start();

    Latchkey latchkey;

    Path file;

    @BeforeEach
    void startEmpty(@TempDir Path folder) {
        file = folder.resolve("stock");
        redis.call("FLUSHALL");
        latchkey = Latchkey.connect(redis.url());
    }

    @AfterEach
    void disconnect() {
        latchkey.close();
    }

    /** A client that knew the old sale would suspend the next one, so it goes too. */
    private void empty() {
        latchkey.close();
        redis.call("FLUSHALL");
        latchkey = Latchkey.connect(redis.url());
    }

    /** Every client leaves the server's marker. */
    void assertNothingWasWritten() {
        assertThat(redis.call("KEYS", "*").lines()).allMatch(key -> key.endsWith(":server"));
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
        empty();
        runImport(flags).exitsWith(0);
        return totals();
    }

    /** Returns the message. */
    String refused(String... flags) {
        empty();
        Cli refusal = runImport(flags).exitsWith(2);
        assertThat(refusal.out()).isEmpty();
        assertNothingWasWritten();
        return refusal.err();
    }

    Map<String, Long> totals() {
        return latchkey.sale("drop").levels(Page.FIRST, 10_000).items().stream()
                .collect(toMap(StockLevel::sku, StockLevel::total));
    }
}
