package dev.latchkey.lab.bench;

import java.time.Duration;

/**
 * How long a benchmark runs.
 *
 * @param warmUp for each contestant, divided among the workloads
 * @param round for each contestant on each workload
 */
public record Plan(Duration warmUp, int rounds, Duration round) {}
