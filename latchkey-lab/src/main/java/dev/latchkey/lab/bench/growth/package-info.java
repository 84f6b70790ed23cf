/** What ten times the load ({@code GrowthBench}), or a long time ({@code SoakBench}), does to cost and footprint. */
@NullMarked
package dev.latchkey.lab.bench.growth;

import org.jspecify.annotations.NullMarked;
