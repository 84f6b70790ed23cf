package dev.latchkey.server.http;

import java.time.Duration;

/**
 * What slow callers, and a rush of orders, may take up.
 *
 * @param time from a request's first byte to the last byte of its answer
 * @param connections how many may be open
 * @param unfinished how many requests may be waiting for their callers
 * @param bufferBytes for the large bodies and unread answers of each {@link Role}
 * @param queued how many orders may be waiting for a place
 * @param queueTime how long an order may wait for a place
 */
public record Limits(
        Duration time, int connections, long unfinished, long bufferBytes, int queued, Duration queueTime) {
    /** About what Tomcat keeps for a request until it ends, and the start of its body. */
    private static final int REQUEST_BYTES = 192 << 10;

    /** The limits that the manual states. Unfinished requests may fill a quarter of the heap. */
    public static final Limits DEFAULT = new Limits(
            Duration.ofSeconds(30),
            8_192,
            Runtime.getRuntime().maxMemory() / 4 / REQUEST_BYTES,
            16 << 20,
            4_096,
            Duration.ofSeconds(1));
}
