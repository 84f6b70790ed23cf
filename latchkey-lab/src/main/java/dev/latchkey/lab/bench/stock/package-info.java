/** The stock engine's benchmarks: beside its peers, and at the size of a large sale. */
@NullMarked
package dev.latchkey.lab.bench.stock;

import org.jspecify.annotations.NullMarked;
