/** The ways a shop can guard its stock. Most are unsafe on purpose. Start with {@code Inventory}, which they guard. */
@NullMarked
package dev.latchkey.lab.race.strategy;

import org.jspecify.annotations.NullMarked;
