/** The stock engine's benchmarks: {@code StockBench} beside its peers, and {@code LargeSaleBench} at a large size. */
@NullMarked
package dev.latchkey.lab.bench.stock;

import org.jspecify.annotations.NullMarked;
