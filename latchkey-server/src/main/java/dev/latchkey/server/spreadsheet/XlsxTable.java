package dev.latchkey.server.spreadsheet;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.AbstractList;
import java.util.Iterator;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.dhatim.fastexcel.reader.CellType;
import org.dhatim.fastexcel.reader.Sheet;
import org.jspecify.annotations.Nullable;

/** A workbook's sheet, streamed. A formula counts as the result that was saved with it. */
record XlsxTable(Sheet source) implements Table {
    /** What a spreadsheet keeps of a number. Further digits are the noise of binary fractions. */
    private static final MathContext PRECISION = new MathContext(15);

    private static final int LARGEST_EXPONENT = 400;
    private static final Pattern LITERALS = Pattern.compile("\"[^\"]*\"|[\\\\_*].|\\[[^]]*]|(?i:general)");
    private static final Pattern DATE_FIELD = Pattern.compile("(?i)[dmyhs]");

    @Override
    public Optional<String> sheet() {
        return Optional.of(source.getName());
    }

    @Override
    public void read(Predicate<Row> visitor) {
        try (Stream<org.dhatim.fastexcel.reader.Row> stream = source.openStream()) {
            Iterator<org.dhatim.fastexcel.reader.Row> rows = stream.iterator();
            long number = 0;
            while (orDamaged(rows::hasNext)) {
                org.dhatim.fastexcel.reader.Row row = rows.next();
                number = Math.max(number + 1, row.getRowNum());
                if (!visitor.test(new Row(number, new Cells(row)))) {
                    return;
                }
            }
        } catch (IOException e) {
            throw damaged(e);
        }
    }

    /** The reader reports a damaged file with exceptions of many kinds. */
    private static <T> T orDamaged(Supplier<T> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            throw damaged(e);
        }
    }

    static IllegalArgumentException damaged(Exception cause) {
        return new IllegalArgumentException(
                "The file cannot be read as an xlsx workbook (" + cause.getMessage()
                        + "). Open it in a spreadsheet, and save it as xlsx or CSV.",
                cause);
    }

    /** Converts only the cells that are asked for. */
    private static final class Cells extends AbstractList<Cell> {
        private final org.dhatim.fastexcel.reader.Row row;

        Cells(org.dhatim.fastexcel.reader.Row row) {
            this.row = row;
        }

        @Override
        public Cell get(int index) {
            return row.getOptionalCell(index).map(XlsxTable::convert).orElse(Cell.Text.EMPTY);
        }

        @Override
        public int size() {
            return row.getCellCount();
        }
    }

    private static Cell convert(org.dhatim.fastexcel.reader.Cell cell) {
        Object value = cell.getValue();
        if (cell.getType() == CellType.ERROR) {
            return new Cell.Unusable("the error " + cell.getRawValue());
        } else if (value instanceof BigDecimal number) {
            return numeric(number, cell.getDataFormatId(), cell.getDataFormatString());
        } else if (value instanceof Boolean truth) {
            return new Cell.Text(truth ? "TRUE" : "FALSE");
        } else if (value != null) {
            return new Cell.Text(value.toString());
        }
        // An empty result is a blank: the reader cannot tell ="" from a formula that was never calculated.
        return cell.getType() == CellType.FORMULA && cell.getRawValue() == null
                ? new Cell.Unusable("a formula whose result was never saved")
                : Cell.Text.EMPTY;
    }

    private static Cell numeric(BigDecimal number, @Nullable Integer formatId, @Nullable String formatCode) {
        String format = formatCode != null ? formatCode : builtInFormat(Objects.requireNonNullElse(formatId, 0));
        String fields = LITERALS.matcher(format).replaceAll("");
        if (Math.abs((long) number.scale()) > LARGEST_EXPONENT) {
            return new Cell.Unusable("a number out of range");
        } else if (DATE_FIELD.matcher(fields).find()) {
            return new Cell.Unusable("a date");
        } else if (fields.contains("%")) {
            return new Cell.Unusable("a percentage");
        }
        boolean general = format.equalsIgnoreCase("General") || format.equals("@");
        return new Cell.Numeric(number.round(PRECISION).stripTrailingZeros(), general ? "" : format);
    }

    /** A workbook names these by number alone. Only their kind matters here. */
    private static String builtInFormat(int id) {
        if (id == 0 || id == 49) {
            return "General";
        } else if (id == 9 || id == 10) {
            return "0%";
        }
        boolean date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 58 && id != 48);
        return date ? "yyyy-mm-dd" : id == 1 ? "0" : "#,##0.00";
    }
}
