/** The harness that every benchmark shares: it runs contestants in turn, checks their results and reports. */
@NullMarked
package dev.latchkey.lab.bench;

import org.jspecify.annotations.NullMarked;
