/** What all commands share: flags, output, errors and exit codes. Start at {@code CommandRunner}. */
@NullMarked
package dev.latchkey.server.cli;

import org.jspecify.annotations.NullMarked;
