package dev.latchkey.internal.lock.quorum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.internal.redis.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Runs rival claims against modelled servers whose clocks differ and whose keys expire at any moment. */
class VoteTallyPropertyTest {
    private static final int STEPS = 1_000;
    private static final int CLIENTS = 3;
    private static final int BLOCK = 65;
    private static final int MAX_SKEW_MICROS = 3_000;
    private static final Failure SILENCE = Failure.unavailable("No answer.");

    @Property(tries = 2_000, seed = "20261225")
    void tokensNeverRepeatAndAlwaysRise(@ForAll long seed, @ForAll @IntRange(min = 3, max = 5) int servers) {
        assertThat(new World(seed, servers, true).run().disorders).isZero();
    }

    @Test
    void withoutTheOwnerCheckTheyDoNot() {
        assertThat(LongStream.range(0, 500).filter(seed -> new World(seed, 3, false).run().disorders > 0))
                .hasSizeGreaterThan(10);
    }

    @Test
    void theModelGrantsBothBlocksAndSingleTokens() {
        assertThat(LongStream.range(0, 100).boxed().flatMap(seed -> new World(seed, 5, true).run().wins.stream()))
                .hasSizeGreaterThan(100)
                .extracting(VoteTally.Win::tokens)
                .contains(1, BLOCK);
    }

    /** Does what {@code vote-release.lua} does. */
    private static final class Server {
        @Nullable
        Object holder;

        long counter;
        long clockMicros;
    }

    private static final class World {
        final List<VoteTally.Win> wins = new ArrayList<>();
        int disorders;

        private final Random random;
        private final boolean checksOwner;
        private final List<Server> servers;
        private final List<Runnable> network = new ArrayList<>();
        private final List<Client> undecided = new ArrayList<>();

        World(long seed, int size, boolean checksOwner) {
            this.random = new Random(seed);
            this.checksOwner = checksOwner;
            this.servers = Stream.generate(Server::new).limit(size).toList();
            servers.forEach(server -> server.clockMicros = random.nextInt(MAX_SKEW_MICROS));
        }

        World run() {
            int expiries = 1 + random.nextInt(15);
            for (int step = 0; step < STEPS; step++) {
                Server server = servers.get(random.nextInt(servers.size()));
                server.clockMicros += random.nextInt(10);
                int dice = random.nextInt(100);
                if (dice < expiries) {
                    server.holder = null;
                } else if (dice < expiries + 5 && undecided.size() < CLIENTS) {
                    new Client().start();
                } else if (dice < expiries + 10 && !undecided.isEmpty()) {
                    undecided.get(random.nextInt(undecided.size())).decide(true);
                } else if (!network.isEmpty()) {
                    network.remove(random.nextInt(network.size())).run();
                }
            }
            return this;
        }

        private final class Client {
            private final VoteTally tally =
                    new VoteTally(servers.size(), random.nextBoolean() ? BLOCK : 1, random.nextBoolean());
            private int winsBeforeSecondRound;

            void start() {
                undecided.add(this);
                IntStream.range(0, servers.size())
                        .forEach(index -> ask(() -> take(index), () -> tally.failed(SILENCE)));
            }

            /** The request runs at one random moment, and its answer is counted, or given up on, at a later one. */
            private void ask(Supplier<Runnable> request, Runnable onSilence) {
                network.add(() -> {
                    Runnable answer = request.get();
                    network.add(() -> {
                        (random.nextInt(20) == 0 ? onSilence : answer).run();
                        decide(false);
                    });
                });
            }

            private Runnable take(int index) {
                Server server = servers.get(index);
                if (server.holder != null) {
                    return () -> tally.votedNo("another");
                }
                server.holder = this;
                long counter = server.counter;
                long clockMicros = server.clockMicros;
                return () -> tally.votedYes(index, counter, clockMicros);
            }

            private Runnable raise(int index, VoteTally.Raise raise) {
                Server server = servers.get(index);
                if (checksOwner && !equals(server.holder)) {
                    return () -> tally.droppedOut(index, SILENCE);
                }
                server.counter = Math.max(server.counter, raise.lastToken());
                return () -> tally.raised(raise, index);
            }

            void decide(boolean impatient) {
                VoteTally.Step step = tally.next(impatient);
                if (step instanceof VoteTally.Raise raise) {
                    winsBeforeSecondRound = wins.size();
                    raise.servers().stream()
                            .sorted()
                            .forEach(index -> ask(() -> raise(index, raise), () -> tally.droppedOut(index, SILENCE)));
                } else if (step instanceof VoteTally.Win win) {
                    check(win);
                }
                if (tally.isDecided() && undecided.remove(this)) {
                    servers.forEach(
                            server -> network.add(() -> server.holder = equals(server.holder) ? null : server.holder));
                }
            }

            /** Only a grant that was completed during this one's second round may have higher tokens. None may share any. */
            private void check(VoteTally.Win win) {
                for (int i = 0; i < wins.size(); i++) {
                    VoteTally.Win earlier = wins.get(i);
                    if (!isBelow(earlier, win) && (i < winsBeforeSecondRound || !isBelow(win, earlier))) {
                        disorders++;
                    }
                }
                wins.add(win);
            }
        }

        private static boolean isBelow(VoteTally.Win lower, VoteTally.Win higher) {
            return lower.firstToken() + lower.tokens() <= higher.firstToken();
        }
    }
}
