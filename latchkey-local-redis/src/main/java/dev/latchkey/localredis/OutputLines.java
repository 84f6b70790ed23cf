package dev.latchkey.localredis;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** The latest lines that a process printed, and how far a reader has searched them. */
final class OutputLines {
    private static final int MAX_LINES = 10_000;

    private final Deque<String> latest = new ArrayDeque<>();
    private final Deque<String> unread = new ArrayDeque<>();
    private boolean ended;

    synchronized void add(String line) {
        append(latest, line);
        append(unread, line);
        notifyAll();
    }

    private static void append(Deque<String> lines, String line) {
        if (lines.size() == MAX_LINES) {
            lines.removeFirst();
        }
        lines.addLast(line);
    }

    synchronized void end() {
        ended = true;
        notifyAll();
    }

    /** Reads on to the next line that contains the text; empty if the output or the time ends first. */
    synchronized Optional<String> next(String text, Duration limit) throws InterruptedException {
        long startNanos = System.nanoTime();
        while (true) {
            for (String line = unread.poll(); line != null; line = unread.poll()) {
                if (line.contains(text)) {
                    return Optional.of(line);
                }
            }
            long leftNanos = TimeUnit.NANOSECONDS.convert(limit) - (System.nanoTime() - startNanos);
            if (ended || leftNanos <= 0) {
                return Optional.empty();
            }
            TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
        }
    }

    /** Waits until the output has ended, or the time has. */
    synchronized void awaitEnd(Duration limit) {
        long endNanos = System.nanoTime() + limit.toNanos();
        try {
            while (!ended && endNanos - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, endNanos - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    synchronized boolean hasEnded() {
        return ended;
    }

    synchronized String text() {
        return String.join("\n", latest);
    }
}
