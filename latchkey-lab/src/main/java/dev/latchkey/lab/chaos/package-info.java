/** The chaos run: it starts servers and clients, causes faults by a seeded schedule, and reports. */
@NullMarked
package dev.latchkey.lab.chaos;

import org.jspecify.annotations.NullMarked;
