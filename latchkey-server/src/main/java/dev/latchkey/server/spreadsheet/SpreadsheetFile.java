package dev.latchkey.server.spreadsheet;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.dhatim.fastexcel.reader.ReadableWorkbook;
import org.dhatim.fastexcel.reader.ReadingOptions;
import org.dhatim.fastexcel.reader.Sheet;
import org.dhatim.fastexcel.reader.SheetVisibility;

/** An open CSV or xlsx file, told apart by content and not by name, with the ways in which it might be read. */
public record SpreadsheetFile(List<Table> tables, Closeable source) implements Closeable {
    /** The most bytes that a file may have, packed or unpacked. */
    public static final long LARGEST = 4_000_000_000L;

    private static final int SIGNATURE_BYTES = 8;
    private static final ReadingOptions WITH_FORMATS = new ReadingOptions(true, true);

    /** Opens a file. Of a workbook it offers the named sheet, or else all that are not hidden. */
    public static SpreadsheetFile open(Path file, Charset encoding, Optional<String> sheet) throws IOException {
        requireNotTooLarge(Files.size(file));
        byte[] signature;
        try (InputStream in = Files.newInputStream(file)) {
            signature = Arrays.copyOf(in.readNBytes(SIGNATURE_BYTES), SIGNATURE_BYTES);
        }
        if (ReadableWorkbook.isOOXMLZipHeader(signature)) {
            return workbook(file, sheet);
        } else if (ReadableWorkbook.isOLE2Header(signature)) {
            throw new IllegalArgumentException("The file is an old xls workbook, or has a password. Save it as xlsx"
                    + " without a password, or as CSV.");
        } else if (sheet.isPresent()) {
            throw new IllegalArgumentException("The file is not a workbook, so it has no sheets. Leave out --sheet.");
        }
        return new SpreadsheetFile(
                Stream.of(',', ';', '\t')
                        .<Table>map(separator -> new CsvTable(file, encoding, separator))
                        .toList(),
                () -> {});
    }

    private static SpreadsheetFile workbook(Path file, Optional<String> name) throws IOException {
        try (ZipFile zip = new ZipFile(file.toFile())) {
            requireNotTooLarge(zip.stream().mapToLong(ZipEntry::getSize).sum());
        } catch (IOException e) {
            throw XlsxTable.damaged(e);
        }
        ReadableWorkbook workbook;
        try {
            workbook = new ReadableWorkbook(file.toFile(), WITH_FORMATS);
        } catch (IOException | RuntimeException e) {
            throw XlsxTable.damaged(e);
        }
        List<Table> tables = workbook.getSheets()
                .filter(sheet -> name.map(wanted ->
                                wanted.strip().equalsIgnoreCase(sheet.getName().strip()))
                        .orElse(sheet.getVisibility() == SheetVisibility.VISIBLE))
                .<Table>map(XlsxTable::new)
                .toList();
        if (tables.isEmpty()) {
            try (workbook) {
                throw new IllegalArgumentException("Choose one of the workbook's sheets with --sheet: "
                        + workbook.getSheets().map(Sheet::getName).collect(Collectors.joining("', '", "'", "'.")));
            }
        }
        return new SpreadsheetFile(tables, workbook);
    }

    private static void requireNotTooLarge(long bytes) {
        if (bytes > LARGEST) {
            throw new IllegalArgumentException("The file holds more than 4 GB. Split it, or drop unneeded columns.");
        }
    }

    @Override
    public void close() throws IOException {
        source.close();
    }
}
