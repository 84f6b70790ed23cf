/** Measures what ten times the load, or a long time, does to cost and footprint. */
@NullMarked
package dev.latchkey.lab.bench.growth;

import org.jspecify.annotations.NullMarked;
