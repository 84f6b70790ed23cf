/** The benchmark of the HTTP service, and its check under ten times the load. Start at {@code HttpBench}. */
@NullMarked
package dev.latchkey.lab.bench.http;

import org.jspecify.annotations.NullMarked;
