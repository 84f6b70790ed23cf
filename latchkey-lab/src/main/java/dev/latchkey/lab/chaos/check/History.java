package dev.latchkey.lab.chaos.check;

import java.util.List;

/**
 * All that a run recorded.
 *
 * @param startNanos the zero of its timelines
 * @param locks those that the clients compete for throughout; each guards one fenced value
 */
public record History(
        long startNanos, List<String> locks, List<Operation> operations, List<Fault> faults, Audit audit) {}
