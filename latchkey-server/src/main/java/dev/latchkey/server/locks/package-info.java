/** The commands that show, free and take locks. */
@NullMarked
package dev.latchkey.server.locks;

import org.jspecify.annotations.NullMarked;
