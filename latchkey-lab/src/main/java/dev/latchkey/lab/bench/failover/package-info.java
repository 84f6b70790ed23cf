/** What each level of safety costs, and how soon locks are granted after a failover. Start at {@code FailoverBench}. */
@NullMarked
package dev.latchkey.lab.bench.failover;

import org.jspecify.annotations.NullMarked;
