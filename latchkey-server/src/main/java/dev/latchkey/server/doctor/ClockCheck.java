package dev.latchkey.server.doctor;

import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.doctor.Finding.Verdict;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Compares servers' clocks with this machine's and with each other. Each offset is a range as wide as the round trip,
 * so a slow network is never reported as a difference.
 */
final class ClockCheck {
    private static final int SAMPLES = 5;
    private static final long NOTICEABLE_MILLIS = 100;
    private static final long LARGE_MILLIS = 1_000;
    private static final String FIX = "Run NTP on every machine, set to slew the clock and not to step it.";

    private final List<Offset> offsets = new ArrayList<>();

    /** A server's clock is ahead of this machine's by at least and at most this much. */
    record Offset(String server, long leastMillis, long mostMillis) {}

    Verdict measure(Node node) {
        List<Offset> samples = new ArrayList<>();
        for (int i = 0; i < SAMPLES; i++) {
            long before = System.currentTimeMillis();
            Optional<List<String>> time = node.ask(RedisCommands::time);
            long after = System.currentTimeMillis();
            if (time.isEmpty()) {
                return Verdict.unknown("The server denies TIME.", FIX);
            }
            long millis = Long.parseLong(time.get().get(0)) * 1000
                    + Long.parseLong(time.get().get(1)) / 1000;
            samples.add(new Offset(node.name, millis - after, millis - before));
        }
        return add(samples.stream()
                .min(Comparator.comparingLong(offset -> offset.mostMillis - offset.leastMillis))
                .orElseThrow());
    }

    Verdict add(Offset offset) {
        offsets.add(offset);
        long apart = Math.max(offset.leastMillis, -offset.mostMillis);
        return apart <= LARGE_MILLIS
                ? Verdict.ok("Within a second of this machine.")
                : Verdict.warning(
                        Formats.number(apart) + " ms " + (offset.leastMillis > 0 ? "ahead of" : "behind")
                                + " this machine. Sales open, and holds end, by the server's clock.",
                        FIX);
    }

    /** Returns nothing unless two servers have been measured. */
    Optional<Verdict> amongServers() {
        if (offsets.size() < 2) {
            return Optional.empty();
        }
        Offset fastest = offsets.stream()
                .max(Comparator.comparingLong(Offset::leastMillis))
                .orElseThrow();
        Offset slowest = offsets.stream()
                .min(Comparator.comparingLong(Offset::mostMillis))
                .orElseThrow();
        long apart = fastest.leastMillis - slowest.mostMillis;
        if (apart <= NOTICEABLE_MILLIS) {
            return Optional.of(Verdict.ok("The servers agree to within 100 ms."));
        }
        String detail = fastest.server + " is " + Formats.number(apart) + " ms ahead of " + slowest.server
                + ". After a failover, leases can end early and tokens can go back.";
        return Optional.of(apart > LARGE_MILLIS ? Verdict.danger(detail, FIX) : Verdict.warning(detail, FIX));
    }
}
