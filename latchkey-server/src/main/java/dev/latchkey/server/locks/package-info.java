/** The commands that show, free and take locks: {@code LocksCommand}, {@code UnlockCommand} and {@code RunCommand}. */
@NullMarked
package dev.latchkey.server.locks;

import org.jspecify.annotations.NullMarked;
