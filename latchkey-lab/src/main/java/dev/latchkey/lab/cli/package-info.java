/** What the lab's commands share in reading their flags. */
@NullMarked
package dev.latchkey.lab.cli;

import org.jspecify.annotations.NullMarked;
