package dev.latchkey.internal.stock.events;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.internal.threads.VirtualScheduler;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The orders in which a reply, a change and the time limit can meet. */
class EventWaitTest {
    private static final Page<SaleEvent> NONE = new Page<>(List.of(), Optional.empty());
    private static final Page<SaleEvent> ONE =
            new Page<>(List.of(new SaleEvent.Loaded("1-0", "A", 1)), Optional.empty());

    private final VirtualScheduler clock = new VirtualScheduler();
    private final List<CompletableFuture<Page<SaleEvent>>> reads = new ArrayList<>();
    private final EventWait wait = new EventWait(this::read, clock, Runnable::run);

    @Test
    void changesDuringAReadCauseOneMore() {
        wait.read();
        wait.changed();
        wait.changed();
        reply(NONE);
        reply(NONE);
        assertThat(reads).hasSize(2);

        wait.changed();
        clock.advance(Duration.ofMillis(1));
        reply(ONE);

        assertThat(reads).hasSize(3);
        assertThat(wait.result()).isCompletedWithValue(ONE);
    }

    @Test
    void theTimeLimitLetsAReadEnd() {
        wait.read();
        wait.timeIsUp();
        reply(ONE);

        assertThat(wait.result()).isCompletedWithValue(ONE);
    }

    private CompletableFuture<Page<SaleEvent>> read() {
        reads.add(new CompletableFuture<>());
        return reads.get(reads.size() - 1);
    }

    private void reply(Page<SaleEvent> page) {
        assertThat(reads.get(reads.size() - 1).complete(page)).isTrue();
        clock.advance(Duration.ofMillis(1));
    }
}
