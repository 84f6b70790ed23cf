/**
 * The harness that every benchmark shares. Start at {@link dev.latchkey.lab.bench.Harness}: it runs each contestant's
 * {@code Trial} of a {@code Workload} in rounds, checks the results and returns a {@code Report}.
 */
@NullMarked
package dev.latchkey.lab.bench;

import org.jspecify.annotations.NullMarked;
