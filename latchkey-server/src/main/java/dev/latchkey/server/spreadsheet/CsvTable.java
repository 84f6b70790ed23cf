package dev.latchkey.server.spreadsheet;

import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ProxyReader;

/** A text file split at one separator. Quoting is strict, because a lenient parser would silently join two rows. */
record CsvTable(Path file, Charset encoding, char separator) implements Table {
    private static final int LONGEST_ROW = 4_000_000;

    @Override
    public Optional<String> sheet() {
        return Optional.empty();
    }

    @Override
    public void read(Predicate<Row> visitor) {
        CSVFormat format = CSVFormat.RFC4180
                .builder()
                .setDelimiter(separator)
                .setIgnoreSurroundingSpaces(true)
                .get();
        try (BOMInputStream bytes = BOMInputStream.builder()
                .setPath(file)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get()) {
            Charset charset = bytes.hasBOM() ? Charset.forName(bytes.getBOMCharsetName()) : encoding;
            RowCounter text = new RowCounter(new InputStreamReader(bytes, charset.newDecoder()));
            try {
                for (CSVRecord record : format.parse(text)) {
                    Row row = new Row(
                            text.endRow(),
                            record.stream().<Cell>map(Cell.Text::new).toList());
                    if (!visitor.test(row)) {
                        return;
                    }
                }
            } catch (UncheckedIOException e) {
                throw explained(e, charset, text.row);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + file + ": " + e.getMessage(), e);
        }
    }

    private static RuntimeException explained(UncheckedIOException error, Charset charset, long row) {
        if (error.getCause() instanceof CharacterCodingException) {
            return new IllegalArgumentException("The file is not " + charset + " text. Name its encoding with"
                    + " --encoding, such as windows-1252 or GBK, or save it as CSV UTF-8 or as xlsx.");
        } else if (error.getCause() instanceof CSVException) {
            return new MalformedRowException("Row " + row + " has a quotation mark that is not closed, or text after"
                    + " a closing one. Put the whole cell in quotation marks, and double those inside it.");
        }
        return error;
    }

    /** Keeps a file without line ends, or with a quotation that never ends, from filling the heap. */
    private static final class RowCounter extends ProxyReader {
        private long row = 1;
        private long characters;

        RowCounter(Reader text) {
            super(text);
        }

        long endRow() {
            characters = 0;
            return row++;
        }

        @Override
        protected void afterRead(int read) {
            characters += read;
            if (characters > LONGEST_ROW) {
                throw new MalformedRowException("Row " + row + " is longer than 4,000,000 characters. Look there for a"
                        + " quotation mark that is not closed.");
            }
        }
    }
}
