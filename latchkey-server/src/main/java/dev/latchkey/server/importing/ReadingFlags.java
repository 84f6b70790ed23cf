package dev.latchkey.server.importing;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The flags that settle what a file leaves open. */
final class ReadingFlags {
    enum Decimal {
        POINT,
        COMMA
    }

    enum Duplicates {
        SUM,
        FIRST
    }

    enum Negative {
        ZERO,
        SKIP
    }

    @Option(names = "--sku-column", paramLabel = "COLUMN", description = "The SKUs' column: its heading or number.")
    Optional<String> skuColumn = Optional.empty();

    @Option(
            names = "--quantity-column",
            paramLabel = "COLUMN",
            description = "The quantities' column: its heading or number.")
    Optional<String> quantityColumn = Optional.empty();

    @Option(names = "--sheet", paramLabel = "NAME", description = "The sheet of a workbook.")
    Optional<String> sheet = Optional.empty();

    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            description = "The encoding of a CSV file without a byte-order mark, such as windows-1252 or GBK."
                    + " Default: UTF-8.")
    Charset encoding = StandardCharsets.UTF_8;

    @Option(
            names = "--decimal",
            paramLabel = "point|comma",
            description = "The decimal mark. With point, 1,200 is 1200; with comma, 1.200 is.")
    Optional<Decimal> decimal = Optional.empty();

    @Option(names = "--location", paramLabel = "NAME", description = "Take only this location's rows.")
    Optional<String> location = Optional.empty();

    @Option(
            names = "--duplicates",
            paramLabel = "sum|first",
            description = "For a SKU in several rows: add them up, or take the first.")
    Optional<Duplicates> duplicates = Optional.empty();

    @Option(
            names = "--negative",
            paramLabel = "zero|skip",
            description = "For a SKU with a quantity below zero: load it with none, or leave it out.")
    Optional<Negative> negative = Optional.empty();

    @Option(names = "--skip-invalid", description = "Skip and count rows whose SKU or quantity cannot be used.")
    boolean skipInvalid;
}
