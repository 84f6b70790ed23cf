/**
 * The chaos run, in Jepsen's terms: client JVMs run a workload, a nemesis causes faults by a seeded schedule, and a checker
 * judges the recorded history. Start with {@code Round}.
 */
@NullMarked
package dev.latchkey.lab.chaos;

import org.jspecify.annotations.NullMarked;
