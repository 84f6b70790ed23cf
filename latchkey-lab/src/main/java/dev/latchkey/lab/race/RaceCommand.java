package dev.latchkey.lab.race;

import dev.latchkey.LatchkeyException;
import dev.latchkey.lab.cli.Labels;
import io.lettuce.core.RedisException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.databind.json.JsonMapper;

/** {@code latchkey race}. Progress and errors go to standard error, and only the result to standard output. */
@Command(
        name = "race",
        sortOptions = false,
        showDefaultValues = true,
        description =
                "Sells a limited stock from several shop JVMs under each locking strategy, and shows who oversells.")
public final class RaceCommand implements Callable<Integer> {
    private static final int UNEXPECTED = 1;
    private static final int COULD_NOT_RUN = 3;

    @Spec
    private @Nullable CommandSpec spec;

    @Option(
            names = "--strategy",
            split = ",",
            paramLabel = "NAME",
            completionCandidates = Strategies.class,
            description = "all, or any of: ${COMPLETION-CANDIDATES}.")
    private List<String> strategies = List.of("all");

    @Option(
            names = "--scenario",
            split = ",",
            paramLabel = "NAME",
            completionCandidates = Scenarios.class,
            description = "all, or any of: ${COMPLETION-CANDIDATES}.")
    private List<String> scenarios = List.of("calm", "slow", "frozen");

    @Option(
            names = "--stock",
            paramLabel = "N",
            description = "Units on sale in each cell, 1 to " + Plan.MOST_STOCK + ".")
    private int stock = 200;

    @Option(names = "--buyers", paramLabel = "N", description = "Buyers at a time, 2 to " + Plan.MOST_BUYERS + ".")
    private int buyers = 24;

    @Option(names = "--shops", paramLabel = "N", description = "Shop JVMs, 2 to " + Plan.MOST_SHOPS + ".")
    private int shops = 3;

    @Option(
            names = "--redis",
            paramLabel = "URL",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "Use this server instead of starting one. The race touches only its own keys.")
    private @Nullable String redisUrl;

    @Option(names = "--report", paramLabel = "FILE", description = "Where the HTML report goes.")
    private Path report = Path.of("race-report.html");

    @Option(names = "--json", description = "Print only a JSON array, with one object per cell.")
    private boolean json;

    /** Set by Ctrl-C, which makes the race fail in ways that are not worth a message. */
    private volatile boolean aborted;

    /** The choices that the help lists. */
    static final class Strategies implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Stream.of(Recipe.values()).map(Labels::of).iterator();
        }
    }

    static final class Scenarios implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Stream.of(Scenario.values()).map(Labels::of).iterator();
        }
    }

    @Override
    public Integer call() throws InterruptedException {
        CommandLine commandLine = Objects.requireNonNull(spec).commandLine();
        PrintWriter err = commandLine.getErr();
        Plan plan;
        try {
            plan = checkedPlan();
        } catch (IllegalArgumentException e) {
            err.println(e.getMessage());
            return CommandLine.ExitCode.USAGE;
        }
        try {
            return show(new ResultTable(plan, race(plan, json ? line -> {} : err::println)), commandLine.getOut(), err);
        } catch (LatchkeyException | RedisException | IllegalStateException | UncheckedIOException e) {
            if (!aborted) {
                err.println(e.getMessage());
                Stream.of(e.getSuppressed()).map(Throwable::getMessage).forEach(err::println);
            }
            return COULD_NOT_RUN;
        }
    }

    private Plan checkedPlan() {
        if (redisUrl != null) {
            RaceRedis.parse(redisUrl);
        }
        Path folder = report.toAbsolutePath().getParent();
        if (folder == null || !Files.isDirectory(folder) || !Files.isWritable(folder) || Files.isDirectory(report)) {
            throw new IllegalArgumentException("Cannot write the report to " + report
                    + ". Give --report a file in a folder that you can write to.");
        }
        return new Plan(Plan.entries(strategies, scenarios), stock, buyers, shops);
    }

    private List<Cell> race(Plan plan, Consumer<String> progress) throws InterruptedException {
        try (Testbed testbed = new Testbed(redisUrl)) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                aborted = true;
                testbed.close();
            }));
            return new Race(plan, testbed).run(progress);
        }
    }

    private int show(ResultTable table, PrintWriter out, PrintWriter err) {
        if (json) {
            out.println(JsonMapper.shared().writerWithDefaultPrettyPrinter().writeValueAsString(table.cells()));
        } else {
            out.printf("%n%s%n", table.text());
        }
        try {
            Files.writeString(report, new HtmlReport(table).html());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write the report (" + e + "). Name another file with --report.", e);
        }
        if (!json) {
            out.printf("%nCharts and timelines: %s%n", report.toAbsolutePath());
        }
        table.surprises().forEach(err::println);
        return table.surprises().isEmpty() ? CommandLine.ExitCode.OK : UNEXPECTED;
    }
}
