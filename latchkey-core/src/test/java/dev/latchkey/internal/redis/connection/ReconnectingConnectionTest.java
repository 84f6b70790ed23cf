package dev.latchkey.internal.redis.connection;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.internal.threads.VirtualScheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** In virtual time. The test decides how each try to dial ends. */
class ReconnectingConnectionTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(4);

    private final VirtualScheduler scheduler = new VirtualScheduler();
    private final List<CompletableFuture<Connection>> tries = new ArrayList<>();
    private final ReconnectingConnection<Connection> connection = ReconnectingConnection.pinging(
            timeout -> {
                tries.add(new CompletableFuture<>());
                return tries.get(tries.size() - 1);
            },
            open -> open,
            scheduler,
            TIMEOUT,
            () -> {});

    @Test
    void aSilentConnectionIsReplacedAndOneThatAnswersIsKept() {
        FakeConnection first = new FakeConnection();
        connection.start();
        tries.get(0).complete(first);
        scheduler.advance(TIMEOUT.multipliedBy(10));
        assertThat(connection.ifOpen()).containsSame(first);

        first.goSilent();
        scheduler.advance(TIMEOUT);
        assertThat(first.isOpen()).isTrue();
        scheduler.advance(TIMEOUT.dividedBy(2));
        assertThat(first.isOpen()).isFalse();
        assertThat(tries).hasSize(2);
    }

    @Test
    void aDialThatEndsAfterTheCloseLeavesNoConnection() {
        FakeConnection late = new FakeConnection();
        connection.start();
        assertThat(connection.close()).isDone();
        tries.get(0).complete(late);
        scheduler.advance(TIMEOUT.multipliedBy(10));

        assertThat(late.isOpen()).isFalse();
        assertThat(tries).hasSize(1);
    }

    @Test
    void aTryThatWasOnlySlowIsKeptAndTheOtherIsClosed() {
        CompletableFuture<Connection> dial = meetANewServerWhileDialling();
        FakeConnection slow = new FakeConnection();
        FakeConnection spare = new FakeConnection();
        tries.get(0).complete(slow);
        tries.get(1).complete(spare);

        assertThat(dial).isCompletedWithValue(slow);
        assertThat(spare.isOpen()).isFalse();
        assertThat(connection.ifOpen()).containsSame(slow);
    }

    @Test
    void aTryThatWaitsForTheOldServerDecidesNothing() {
        CompletableFuture<Connection> dial = meetANewServerWhileDialling();
        FakeConnection fresh = new FakeConnection();
        tries.get(0).completeExceptionally(new TimeoutException());
        tries.get(1).complete(fresh);

        assertThat(dial).isCompletedWithValue(fresh);
    }

    @Test
    void aSecondTryThatFailsDoesNotWaitForTheFirst() {
        CompletableFuture<Connection> dial = meetANewServerWhileDialling();
        tries.get(1).completeExceptionally(new TimeoutException());

        assertThat(dial).isCompletedExceptionally();
    }

    private CompletableFuture<Connection> meetANewServerWhileDialling() {
        CompletableFuture<Connection> dial = connection.get();
        connection.dropIf(open -> false);
        scheduler.advance(Duration.ofSeconds(1));
        assertThat(tries).hasSize(2);
        return dial;
    }
}
