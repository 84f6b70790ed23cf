package dev.latchkey.lab.bench;

import dev.latchkey.lab.cli.Labels;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleBiFunction;

/**
 * A ratio that one contestant should reach on one workload, against each of its rivals in the same run.
 *
 * @param rivals with several, the lowest ratio counts
 */
public record Target(
        Stage stage, String workload, String subject, Measure measure, List<String> rivals, double atLeast) {
    /** Whether the target is a present requirement or an ambition. */
    public enum Stage {
        NOW,
        GOAL
    }

    /** How two results are compared. A higher ratio always favours the subject. */
    public enum Measure {
        RATE("ops/s over that of %s", (subject, rival) -> subject.operationsPerSecond() / rival.operationsPerSecond()),
        P99("p99 of %s over ours", (subject, rival) -> rival.p99Millis() / subject.p99Millis()),
        FAIRNESS(
                "least-served share over that of %s",
                (subject, rival) -> subject.leastServedShare() / rival.leastServedShare());

        private final String wording;

        @SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
        private final ToDoubleBiFunction<Result, Result> ratio;

        Measure(String wording, ToDoubleBiFunction<Result, Result> ratio) {
            this.wording = wording;
            this.ratio = ratio;
        }
    }

    /** A target beside what was measured. */
    public record Verdict(String workload, String stage, String ratio, double atLeast, double measured, boolean met) {}

    /** Returns nothing unless the subject and all rivals have a result on this target's workload. */
    Optional<Verdict> judge(List<Result> results) {
        List<Result> subjects = select(results, List.of(subject));
        List<Result> others = select(results, rivals);
        if (subjects.isEmpty() || others.size() < rivals.size()) {
            return Optional.empty();
        }
        return others.stream()
                .map(rival -> verdict(subjects.get(0), rival))
                .min(Comparator.comparingDouble(Verdict::measured));
    }

    private List<Result> select(List<Result> results, List<String> contestants) {
        return results.stream()
                .filter(result -> result.workload().equals(workload) && contestants.contains(result.contestant()))
                .toList();
    }

    private Verdict verdict(Result ours, Result rival) {
        String name = rivals.size() == 1 ? rival.contestant() : "the best peer (" + rival.contestant() + ")";
        double ratio = measure.ratio.applyAsDouble(ours, rival);
        String stageName = Labels.of(stage);
        return new Verdict(workload, stageName, measure.wording.formatted(name), atLeast, ratio, ratio >= atLeast);
    }
}
