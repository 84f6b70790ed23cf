package dev.latchkey.localredis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The faults in force on one proxy: set by its user, and read by the threads of all its connections. An interception is
 * armed until a request matches it, and then triggered until {@link #clear}. This object's monitor guards both lists
 * and the silence.
 */
final class Faults {
    private final List<Interception> armed = new ArrayList<>();
    private final List<Interception> triggered = new ArrayList<>();
    private volatile long delayNanos;
    private volatile boolean refusing;
    private boolean silent;

    long delayNanos() {
        return delayNanos;
    }

    void delay(long nanos) {
        delayNanos = nanos;
    }

    boolean isRefusing() {
        return refusing;
    }

    void refuse() {
        refusing = true;
    }

    synchronized void silence() {
        silent = true;
    }

    synchronized void awaitEndOfSilence() throws InterruptedException {
        while (silent) {
            wait();
        }
    }

    synchronized Interception arm(Interception interception) {
        armed.add(interception);
        return interception;
    }

    /** Takes the oldest interception that matches the new bytes, which begin at {@code newFrom}. */
    synchronized Optional<Interception> intercept(byte[] traffic, int newFrom, int length) {
        if (armed.isEmpty()) {
            return Optional.empty();
        }
        String text = new String(traffic, 0, length, ISO_8859_1);
        Optional<Interception> match =
                armed.stream().filter(each -> each.matches(text, newFrom)).findFirst();
        match.ifPresent(interception -> {
            armed.remove(interception);
            triggered.add(interception);
        });
        return match;
    }

    synchronized void clear() {
        delayNanos = 0;
        refusing = false;
        silent = false;
        armed.clear();
        triggered.forEach(Interception::release);
        triggered.clear();
        notifyAll();
    }
}
