/** How the race and the benchmarks set Redisson up. */
@NullMarked
package dev.latchkey.lab.redisson;

import org.jspecify.annotations.NullMarked;
