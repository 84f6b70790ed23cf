package dev.latchkey.server.spreadsheet;

import java.math.BigDecimal;

/** What a file has in one place of a row. A CSV file has only text. */
public sealed interface Cell {
    /** Returns the content for a heading or a message. */
    String shown();

    /** Returns whether a person would see nothing here. */
    default boolean isBlank() {
        return shown().isEmpty();
    }

    /** Text, exactly as stored. */
    record Text(String text) implements Cell {
        static final Cell EMPTY = new Text("");

        @Override
        public String shown() {
            return CellText.tidy(text);
        }
    }

    /** A number, with the format in which the spreadsheet shows it; empty for the general one. */
    record Numeric(BigDecimal value, String format) implements Cell {
        @Override
        public String shown() {
            return value.toPlainString();
        }
    }

    /** What is neither text nor a number, described as in "a date". */
    record Unusable(String shown) implements Cell {}
}
