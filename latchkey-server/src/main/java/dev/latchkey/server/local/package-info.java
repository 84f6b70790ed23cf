/**
 * The folder in which a local service keeps its data, and by which the commands find it. Start at {@code DataFolder}.
 */
@NullMarked
package dev.latchkey.server.local;

import org.jspecify.annotations.NullMarked;
