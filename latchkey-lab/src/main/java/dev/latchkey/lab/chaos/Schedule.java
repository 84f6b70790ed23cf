package dev.latchkey.lab.chaos;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;

/**
 * The endless series of faults that a seed stands for. It deals from a shuffled deck, so all kinds come in turn. Half of
 * those that leave room for one get a second fault, which strikes while the first lasts.
 */
final class Schedule {
    private static final int MIN_LENGTH_MILLIS = 100;
    private static final int MAX_LENGTH_MILLIS = 1_000;

    /**
     * One fault to cause.
     *
     * @param number counts the faults, from 1
     * @param length how long it lasts, unless it ends with an event such as a promotion
     * @param stall whether a holder keeps its lease throughout a fault of a server
     * @param burst whether a burst of orders is on its way as the fault begins
     * @param second the fault that strikes meanwhile
     */
    record Step(
            int number,
            FaultKind kind,
            Duration length,
            boolean stall,
            boolean burst,
            int clientDraw,
            int serverDraw,
            Optional<Step> second) {
        /** This step and its second. */
        Stream<Step> both() {
            return Stream.concat(Stream.of(this), second.stream());
        }

        <T> T client(List<T> candidates) {
            return candidates.get(clientDraw % candidates.size());
        }

        <T> T server(List<T> candidates) {
            return candidates.get(serverDraw % candidates.size());
        }
    }

    private final Topology topology;
    private final List<FaultKind> kinds;
    private final Random random;
    private final List<FaultKind> deck = new ArrayList<>();
    private int dealt;

    Schedule(Topology topology, List<FaultKind> kinds, long seed) {
        this.topology = topology;
        this.kinds = kinds;
        this.random = new Random(seed);
    }

    Step next() {
        if (deck.isEmpty()) {
            deck.addAll(kinds);
            Collections.shuffle(deck, random);
        }
        FaultKind kind = deck.remove(0);
        int number = ++dealt;
        // Both faults of a pair meet in the same shard.
        int serverDraw = draw();
        List<FaultKind> seconds = kinds.stream()
                .filter(other -> kind.leavesRoomFor(other, topology))
                .toList();
        Optional<Step> second = Optional.empty();
        if (!seconds.isEmpty() && random.nextBoolean()) {
            FaultKind other = seconds.get(random.nextInt(seconds.size()));
            second =
                    Optional.of(new Step(++dealt, other, length(), false, false, draw(), serverDraw, Optional.empty()));
        }
        boolean burst = random.nextBoolean() && !kind.losesData();
        return new Step(number, kind, length(), random.nextBoolean(), burst, draw(), serverDraw, second);
    }

    private Duration length() {
        return Duration.ofMillis(random.nextInt(MIN_LENGTH_MILLIS, MAX_LENGTH_MILLIS));
    }

    private int draw() {
        return random.nextInt(Integer.MAX_VALUE);
    }
}
