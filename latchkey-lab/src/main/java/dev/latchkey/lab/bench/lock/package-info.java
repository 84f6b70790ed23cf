/** The lock benchmark. Start at {@code LockBench}, which pairs each workload with each contestant. */
@NullMarked
package dev.latchkey.lab.bench.lock;

import org.jspecify.annotations.NullMarked;
