/** The benchmark of the HTTP service, and its check under ten times the load. */
@NullMarked
package dev.latchkey.lab.bench.http;

import org.jspecify.annotations.NullMarked;
