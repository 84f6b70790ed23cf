/** The ways a shop can guard its stock, one per file. Most are unsafe on purpose. */
@NullMarked
package dev.latchkey.lab.race.strategy;

import org.jspecify.annotations.NullMarked;
