package dev.latchkey.lab.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ScheduleTest {
    private static final List<FaultKind> KINDS = List.of(FaultKind.values());

    @Test
    void theSeedDecidesTheFaults() {
        assertThat(firstRound(1)).isEqualTo(firstRound(1)).isNotEqualTo(firstRound(2));
    }

    @Test
    void everyKindComesBeforeAnyComesAgain() {
        assertThat(firstRound(1)).extracting(Schedule.Step::kind).containsExactlyInAnyOrderElementsOf(KINDS);
    }

    private static List<Schedule.Step> firstRound(long seed) {
        return Stream.generate(new Schedule(KINDS, seed)::next)
                .limit(KINDS.size())
                .toList();
    }
}
