package dev.latchkey.server.importing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.server.Cli;
import java.io.OutputStream;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Holds the bound on memory. The time that each import took is printed, and not judged. */
@Tag("full")
@Order(1)
class MillionRowsTest extends ImportFixture {
    private static final int ROWS = 1_000_000;

    @Test
    void asCsv() throws Exception {
        try (Writer out = Files.newBufferedWriter(file)) {
            out.write("SKU,Name,Quantity,Price\n");
            for (int i = 0; i < ROWS; i++) {
                out.write(sku(i) + ",\"" + name(i) + "\"," + i % 100 + ",19.90\n");
            }
        }
        importInSmallHeap("CSV");
    }

    @Test
    void asXlsx() throws Exception {
        try (OutputStream out = Files.newOutputStream(file);
                Workbook book = new Workbook(out, "test", "1.0")) {
            book.setCompressionLevel(1);
            Worksheet sheet = book.newWorksheet("Stock");
            List<String> headings = List.of("SKU", "Name", "Quantity", "Price");
            headings.forEach(heading -> sheet.value(0, headings.indexOf(heading), heading));
            for (int i = 0; i < ROWS; i++) {
                sheet.value(i + 1, 0, sku(i));
                sheet.value(i + 1, 1, name(i));
                sheet.value(i + 1, 2, i % 100);
                sheet.value(i + 1, 3, 19.9);
                if (i % 10_000 == 0) {
                    sheet.flush();
                }
            }
        }
        importInSmallHeap("xlsx");
    }

    private void importInSmallHeap(String format) throws Exception {
        Path log = file.resolveSibling("log");
        long startNanos = System.nanoTime();
        Process process = Cli.process(
                        List.of("-Xmx512m"), "import", file, "--sale", "drop", "--redis", redis.url(), "--no-ledger")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            new Cli(process.waitFor(), Files.readString(log), "").exitsWith(0);
        } finally {
            process.destroyForcibly();
        }
        System.out.printf("A million rows of %s: %.1f s%n", format, (System.nanoTime() - startNanos) / 1e9);

        assertThat(latchkey.sale("drop").info().skus()).isEqualTo(ROWS);
        assertThat(latchkey.sale("drop").info().total()).isEqualTo(ROWS / 100 * 4950L);
        assertThat(latchkey.sale("drop").stock(sku(ROWS - 1)).total()).isEqualTo(99);
    }

    private static String sku(int row) {
        return "WINTER-BOOT-" + (10_000_000 + row * 7919L % ROWS);
    }

    private static String name(int row) {
        return "Leather winter boots, model " + row;
    }
}
