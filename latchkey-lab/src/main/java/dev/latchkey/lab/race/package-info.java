/** The race: shops in separate JVMs sell one stock to a crowd, under each strategy and each fault. */
@NullMarked
package dev.latchkey.lab.race;

import org.jspecify.annotations.NullMarked;
