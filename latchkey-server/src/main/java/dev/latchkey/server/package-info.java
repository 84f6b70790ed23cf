/** The entry point of the service and the commands. Start at {@code Main}; each command has a package below. */
@NullMarked
package dev.latchkey.server;

import org.jspecify.annotations.NullMarked;
