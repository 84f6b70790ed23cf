package dev.latchkey.lab.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;

/** Work that fails if two threads are ever in it at once. */
final class Room implements Runnable {
    private final AtomicInteger inside = new AtomicInteger();
    private final Runnable work;

    Room(Runnable work) {
        this.work = work;
    }

    @Override
    public void run() {
        try {
            assertThat(inside.incrementAndGet()).as("holders of one lock").isOne();
            work.run();
        } finally {
            inside.decrementAndGet();
        }
    }
}
