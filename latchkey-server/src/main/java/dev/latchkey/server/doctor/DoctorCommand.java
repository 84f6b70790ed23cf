package dev.latchkey.server.doctor;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.Progress;
import dev.latchkey.server.cli.RedisOptions;
import dev.latchkey.server.doctor.Finding.Level;
import io.lettuce.core.RedisURI;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code latchkey doctor}. */
@Command(
        name = "doctor",
        description = {
            "Checks a Redis for what endangers locks and stock.",
            "It gives the fix for each finding, and changes no setting or data. Use the URL that your applications use."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:No danger was found.",
            "1:A danger was found.",
            ExitCodes.BAD_INPUT_HELP,
            ExitCodes.FAILED_HELP
        })
public final class DoctorCommand implements Callable<Integer> {
    @Option(names = "--strict", description = "Exit with 1 for a warning or an unknown too.")
    private boolean strict;

    @Option(
            names = "--key-prefix",
            paramLabel = "TEXT",
            description = "The prefix of the locks' keys, to which the user needs rights. Default: 'lock:'.")
    private String keyPrefix = "lock:";

    @Mixin
    private RedisOptions redis = new RedisOptions();

    @Mixin
    private Output output = new Output();

    @Override
    public Integer call() throws IOException {
        List<Finding> findings = examine();
        if (output.wantsJson()) {
            output.jsonArray(findings.iterator());
        } else {
            print(findings);
        }
        boolean passed = findings.stream()
                .allMatch(finding -> strict ? finding.level() == Level.OK : finding.level() != Level.DANGER);
        return passed ? ExitCodes.OK : ExitCodes.NO;
    }

    /**
     * Connects through the library first, which checks the URL, finds the primaries and explains a refused connection.
     */
    private List<Finding> examine() throws IOException {
        List<RedisURI> primaries;
        try (Latchkey latchkey = redis.builder().connect()) {
            primaries = latchkey.primaries();
        } catch (LatchkeyException e) {
            return List.of(ConfigChecks.refusedVersion(e).orElseThrow(() -> e).on("Redis", "version"));
        }
        try (NodeConnector connector = new NodeConnector(redis.url());
                Progress progress = output.progress("Examining")) {
            return new TopologyChecker(connector, new RightsCheck(keyPrefix)).run(primaries);
        }
    }

    private void print(List<Finding> findings) {
        String server = "";
        for (Finding finding : findings) {
            if (!finding.server().equals(server)) {
                server = finding.server();
                output.line(server);
            }
            String level = finding.level().name().toLowerCase(Locale.ROOT);
            output.line(String.format("  %-8s %-12s %s", level, finding.check(), finding.detail()));
            finding.fix().ifPresent(fix -> output.line(String.format("  %21s Fix: %s", "", fix)));
        }
    }
}
