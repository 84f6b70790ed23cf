package dev.latchkey.lab.bench;

import java.util.List;
import java.util.function.ToDoubleFunction;

/** The median and the range of one figure that was measured several times. */
public record Summary(double median, double least, double most) {
    public static <T> Summary of(List<T> samples, ToDoubleFunction<T> figure) {
        double[] sorted = samples.stream().mapToDouble(figure).sorted().toArray();
        double median = (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
        return new Summary(median, sorted[0], sorted[sorted.length - 1]);
    }
}
