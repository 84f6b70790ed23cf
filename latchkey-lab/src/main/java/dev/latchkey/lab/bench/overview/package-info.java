/** Turns saved reports into the table and the chart that open {@code docs/benchmarks.md}. */
@NullMarked
package dev.latchkey.lab.bench.overview;

import org.jspecify.annotations.NullMarked;
