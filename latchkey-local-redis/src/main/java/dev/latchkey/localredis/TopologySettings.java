package dev.latchkey.localredis;

import java.time.Duration;

/** What a {@code TopologyBuilder} has collected, as it stood when the topology was started. */
record TopologySettings(int replicas, Duration failureTimeout, LocalRedis.Builder extraConfig) {}
