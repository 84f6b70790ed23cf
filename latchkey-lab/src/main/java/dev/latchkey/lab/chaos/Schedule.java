package dev.latchkey.lab.chaos;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** The endless series of faults that a seed stands for. It deals from a shuffled deck, so all kinds come equally often. */
final class Schedule {
    private static final int MIN_LENGTH_MILLIS = 100;
    private static final int MAX_LENGTH_MILLIS = 1_000;

    /**
     * One fault to cause.
     *
     * @param length how long it lasts, unless it ends with an event such as a promotion
     * @param stall whether a holder keeps its lease throughout a fault of a server
     */
    record Step(FaultKind kind, Duration length, boolean stall, int clientDraw, int serverDraw) {
        <T> T client(List<T> candidates) {
            return candidates.get(clientDraw % candidates.size());
        }

        <T> T server(List<T> candidates) {
            return candidates.get(serverDraw % candidates.size());
        }
    }

    private final List<FaultKind> kinds;
    private final Random random;
    private final List<FaultKind> deck = new ArrayList<>();

    Schedule(List<FaultKind> kinds, long seed) {
        this.kinds = kinds;
        this.random = new Random(seed);
    }

    Step next() {
        if (deck.isEmpty()) {
            deck.addAll(kinds);
            Collections.shuffle(deck, random);
        }
        return new Step(
                deck.remove(0),
                Duration.ofMillis(random.nextInt(MIN_LENGTH_MILLIS, MAX_LENGTH_MILLIS)),
                random.nextBoolean(),
                random.nextInt(Integer.MAX_VALUE),
                random.nextInt(Integer.MAX_VALUE));
    }
}
