package dev.latchkey.server.spreadsheet;

import java.util.Optional;
import java.util.function.Predicate;

/** One way to read a file as rows: a workbook's sheet, or a text file split at one separator. */
public interface Table {
    /** Returns the sheet's name, or nothing for a text file. */
    Optional<String> sheet();

    /**
     * Passes on the rows from the first, until the visitor returns false.
     *
     * @throws MalformedRowException at a row that cannot be split in this way
     * @throws IllegalArgumentException if the file cannot be read in any way
     */
    void read(Predicate<Row> visitor);
}
