/** A client's clock, its timer thread and the threads that run users' code. Not public API. */
@NullMarked
package dev.latchkey.internal.threads;

import org.jspecify.annotations.NullMarked;
