package dev.latchkey.internal.redis.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The system properties {@code simulation.seed} and {@code simulation.schedules} choose the first seed and the count. */
@Execution(ExecutionMode.CONCURRENT)
class ClientSimulationTest {
    private static final int USUAL_SCHEDULES = 2_000;
    private static final int REPLAYED_SCHEDULES = 40;

    /** The milestones are counted in schedules that reached them. */
    private record Totals(int schedules, long requests, long digest, Map<Milestone, Integer> milestones) {}

    @Test
    void theClientKeepsItsPromisesInEverySchedule() {
        Totals totals = runChosenSchedules();

        System.out.println(totals);
        if (totals.schedules() >= USUAL_SCHEDULES) {
            assertThat(Milestone.values())
                    .allSatisfy(milestone -> assertThat(totals.milestones().getOrDefault(milestone, 0))
                            .as("schedules that reached %s", milestone)
                            .isGreaterThanOrEqualTo(totals.schedules() / 1_000));
        }
    }

    /** Seeds that once found a fault in the client. A change to the model or the client may give a seed another schedule. */
    @ParameterizedTest
    @ValueSource(
            longs = {
                478, // A WAIT of 1 ms, long after a shortfall began, took a healthy replica for a silent one.
                7763 // A SUBSCRIBE that was answered with BUSY was never sent again.
            })
    void aFaultThatWasFoundStaysMended(long seed) {
        Simulation.run(seed);
    }

    @Test
    void aSeedReplaysExactlyInAnotherJvm() throws Exception {
        Process other = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Dsimulation.schedules=" + REPLAYED_SCHEDULES,
                        "-cp",
                        System.getProperty("java.class.path"),
                        ClientSimulationTest.class.getName())
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(new String(other.getInputStream().readAllBytes(), UTF_8))
                    .contains(run(0, REPLAYED_SCHEDULES).toString());
        } finally {
            other.destroy();
        }
    }

    /** Runs the chosen schedules without JUnit, and prints the totals. */
    public static void main(String[] arguments) {
        System.out.println(runChosenSchedules());
    }

    private static Totals runChosenSchedules() {
        return run(Long.getLong("simulation.seed", 0), Integer.getInteger("simulation.schedules", USUAL_SCHEDULES));
    }

    private static Totals run(long firstSeed, int schedules) {
        Map<Milestone, Integer> milestones = new EnumMap<>(Milestone.class);
        long requests = 0;
        long digest = 0;
        for (long seed = firstSeed; seed < firstSeed + schedules; seed++) {
            Simulation.Result result = Simulation.run(seed);
            requests += result.requests();
            digest = 31 * digest + result.digest();
            result.reached().forEach(milestone -> milestones.merge(milestone, 1, Integer::sum));
        }
        return new Totals(schedules, requests, digest, milestones);
    }
}
