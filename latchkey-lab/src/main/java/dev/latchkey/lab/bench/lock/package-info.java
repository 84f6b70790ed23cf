/** The lock benchmark: its workloads, contestants and targets. */
@NullMarked
package dev.latchkey.lab.bench.lock;

import org.jspecify.annotations.NullMarked;
