/** What all commands share: flags, output, errors and exit codes. */
@NullMarked
package dev.latchkey.server.cli;

import org.jspecify.annotations.NullMarked;
