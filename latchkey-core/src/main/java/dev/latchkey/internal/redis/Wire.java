package dev.latchkey.internal.redis;

import io.lettuce.core.api.StatefulRedisConnection;

/** A connection, and the incarnation of the server that was found at its other end. */
record Wire(StatefulRedisConnection<byte[], byte[]> connection, Incarnation incarnation) {}
