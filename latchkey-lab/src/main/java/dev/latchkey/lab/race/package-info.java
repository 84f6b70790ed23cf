/**
 * The race: shops in separate JVMs sell one stock to many buyers, under each strategy and each fault. Start with {@code
 * Race}, which runs the cells. {@code Recipe} lists the strategies, and {@code Nemesis} causes the faults.
 */
@NullMarked
package dev.latchkey.lab.race;

import org.jspecify.annotations.NullMarked;
