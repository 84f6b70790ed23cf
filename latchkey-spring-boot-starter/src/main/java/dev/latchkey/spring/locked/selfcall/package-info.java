/**
 * Reads a bean's bytecode at start-up to find calls of {@code @Locked} methods through {@code this}, which would take
 * no lock. Not API. Start at {@code SelfCallCheck}.
 */
@NullMarked
package dev.latchkey.spring.locked.selfcall;

import org.jspecify.annotations.NullMarked;
