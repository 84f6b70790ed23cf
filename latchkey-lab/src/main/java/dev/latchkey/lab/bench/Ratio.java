package dev.latchkey.lab.bench;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * One contestant's median rate over another's in the same run, with its 95% confidence interval.
 *
 * <p>The interval is a paired bootstrap. It draws as many rounds as the run had, with repeats, and takes the same ratio
 * of that sample. Both rates of a round are drawn together, so a slow spell that fell on both cancels out.
 */
public record Ratio(double value, double low, double high) {
    private static final int SAMPLES = 2000;
    private static final int SAMPLES_IN_EACH_TAIL = 50;

    /** With fewer, even a contestant that won every round may have done so by chance more than once in twenty runs. */
    private static final int MIN_ROUNDS = 6;

    /** The interval is not a number if the rounds are too few to give one. */
    public static Ratio of(Result ours, Result other) {
        int rounds = ours.rates().size();
        double value = ours.operationsPerSecond() / other.operationsPerSecond();
        if (rounds < MIN_ROUNDS) {
            return new Ratio(value, Double.NaN, Double.NaN);
        }
        Random random = new Random(0); // The same report always gives the same figures.
        double[] ratios = new double[SAMPLES];
        for (int i = 0; i < SAMPLES; i++) {
            List<Integer> drawn = IntStream.range(0, rounds)
                    .mapToObj(unused -> random.nextInt(rounds))
                    .toList();
            ratios[i] = Summary.of(drawn, ours.rates()::get).median()
                    / Summary.of(drawn, other.rates()::get).median();
        }
        Arrays.sort(ratios);
        return new Ratio(value, ratios[SAMPLES_IN_EACH_TAIL], ratios[SAMPLES - 1 - SAMPLES_IN_EACH_TAIL]);
    }

    public boolean hasInterval() {
        return Double.isFinite(low) && Double.isFinite(high);
    }

    /** Returns the ratio alone, as in "1.25". */
    public String rounded() {
        return rounded(value);
    }

    /** Returns the ratio and its interval, as in "1.25 (1.19–1.31)". */
    @Override
    public String toString() {
        return hasInterval() ? rounded() + " (" + rounded(low) + "–" + rounded(high) + ")" : rounded();
    }

    private String rounded(double number) {
        String format = value < 2 ? "%.2f" : value < 10 ? "%.1f" : "%.0f";
        return Double.isFinite(number) ? String.format(Locale.ROOT, format, number) : "n/a";
    }
}
