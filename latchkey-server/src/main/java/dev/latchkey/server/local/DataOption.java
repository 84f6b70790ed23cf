package dev.latchkey.server.local;

import java.nio.file.Path;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The {@code --data} flag, as a mixin. */
public final class DataOption {
    @Option(
            names = "--data",
            paramLabel = "FOLDER",
            description = "The data folder of the local service. Default: LATCHKEY_DATA, or else ~/.latchkey.")
    private Optional<Path> data = Optional.empty();

    /** Returns the chosen folder, which need not exist. */
    public DataFolder folder() {
        return new DataFolder(
                data.or(() -> variable("LATCHKEY_DATA").map(Path::of)).orElseGet(DataOption::usual));
    }

    /** Returns an environment variable, unless it is missing or blank. */
    public static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isBlank());
    }

    private static Path usual() {
        return Path.of(variable("HOME").orElse(System.getProperty("user.home")), ".latchkey");
    }
}
