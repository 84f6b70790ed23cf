package dev.latchkey.server.importing;

import dev.latchkey.server.spreadsheet.SpreadsheetFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.apache.commons.io.IOUtils;

/** A file that can be read more than once: the user's own, or a copy of a pipe or of the sample. */
record Source(Path file, boolean isCopy) implements AutoCloseable {
    static Source sample() throws IOException {
        return copyOf(Objects.requireNonNull(Source.class.getResourceAsStream("sample-stock.csv")));
    }

    static Source at(Path path) throws IOException {
        if (path.toString().equals("-")) {
            return copyOf(System.in);
        } else if (!Files.isReadable(path) || Files.isDirectory(path)) {
            String why =
                    Files.isDirectory(path) ? "is a folder" : Files.exists(path) ? "cannot be read" : "does not exist";
            throw new IllegalArgumentException(path + " " + why + ". Name a CSV or xlsx file.");
        }
        return Files.isRegularFile(path) ? new Source(path, false) : copyOf(Files.newInputStream(path));
    }

    private static Source copyOf(InputStream in) throws IOException {
        Source copy = new Source(Files.createTempFile("latchkey-import", null), true);
        try (in;
                OutputStream out = Files.newOutputStream(copy.file)) {
            IOUtils.copyLarge(in, out, 0, SpreadsheetFile.LARGEST + 1);
            return copy;
        } catch (IOException e) {
            copy.close();
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        if (isCopy) {
            Files.delete(file);
        }
    }
}
