package dev.latchkey.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.EnumSet;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

/** Drives several clients' state machines through orders of events that a real server rarely produces. */
class LockStatePropertyTest {
    private static final int STEPS = 400;

    @Property(tries = 1500, seed = "20261225")
    void promisesHoldUnderDelayLossAndDuplication(@ForAll long seed, @ForAll @IntRange(min = 1, max = 4) int clients) {
        new Simulation(new Random(seed), clients).run(STEPS);
    }

    @Test
    void theSimulationReachesEveryRareEvent() {
        Set<Simulation.Seen> seen = EnumSet.noneOf(Simulation.Seen.class);
        for (int seed = 0; seed < 200; seed++) {
            seen.addAll(new Simulation(new Random(seed), 2).run(STEPS));
        }
        assertThat(seen).containsExactly(Simulation.Seen.values());
    }
}
