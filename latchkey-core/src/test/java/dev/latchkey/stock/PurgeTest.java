package dev.latchkey.stock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.Settings;
import dev.latchkey.testing.SingleServer;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A purge that is cut, repeated or late. */
@Execution(CONCURRENT)
class PurgeTest extends StockFixture {
    /** It looks at the sale, deletes it, marks its name, checks that no sale has it, removes it, and checks again. */
    private static final int STEPS = 6;

    private static final int REMOVAL = 5;

    private final LocalRedis redis = primaries().get(0);
    private final FaultProxy network = closeLater(FaultProxy.to(redis.port()));

    PurgeTest() {
        super(SingleServer.start());
        Sale warmUp = client.createSale("loads the scripts", SaleRules.none());
        warmUp.end();
        assertThat(scriptCalls(warmUp::purge)).isEqualTo(STEPS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anotherClientFinishesAPurgeThatWasCutAtAnyStep(boolean stepRan) throws InterruptedException {
        for (int step = 1; step <= STEPS; step++) {
            Interception last = cutPurge(step);
            if (stepRan) {
                deliver(last);
            }

            otherServer().purge();

            assertNothingIsLeft();
            client.createSale(name, SaleRules.none());
        }
    }

    @Test
    void aLateCopyOfAnyStepLeavesANewSaleOfTheSameNameListed() throws InterruptedException {
        for (int step = 1; step <= STEPS; step++) {
            Interception late = cutPurge(step);
            sale.purge();
            client.createSale(name, SaleRules.none()).load(Map.of(BOOT, 3L));

            deliver(late);

            assertThat(client.sales()).as("after step %d", step).containsExactly(name);
            assertLevel(BOOT, 3, 0, 0);
        }
    }

    @Test
    void aSaleCreatedInTheMiddleOfAPurgeStaysListed() throws Exception {
        Sale distant = connect(DEFAULTS).sale(name);
        for (int step = 3; step <= STEPS; step++) {
            sale.end();
            Interception first = network.holdRequest(name);
            Background<Void> purge = Background.run(distant::purge);
            Interception held = advance(first, step);
            client.createSale(name, SaleRules.none());

            held.release();
            purge.result();

            assertThat(client.sales()).as("before step %d", step).containsExactly(name);
        }
    }

    @Test
    void aSaleThatTheReleaseCreatesInTheMiddleOfAPurgeStaysListed() throws Exception {
        sale.end();
        Sale distant = connect(DEFAULTS).sale(name);
        Interception first = network.holdRequest(name);
        Background<Void> purge = Background.run(distant::purge);
        Interception removal = advance(first, REMOVAL);
        String marks = redis.call("KEYS", "*:purging");
        String mark = redis.call("HGET", marks, name);
        client.createSale(name, SaleRules.none());
        redis.call("HSET", marks, name, mark); // The release knows nothing of marks, and leaves them.

        removal.release();
        purge.result();

        assertThat(client.sales()).containsExactly(name);
    }

    @Test
    void aLostReplyAtAnyStepGoesUnnoticed() throws Exception {
        Sale distant = connect(DEFAULTS).sale(name);
        for (int step = 1; step <= STEPS; step++) {
            sale.end();
            Interception first = network.holdRequest(name);
            Background<Void> purge = Background.run(distant::purge);
            Interception held = advance(first, step);
            Interception resent = network.holdRequest(name);
            network.cut();
            deliver(held);
            resent.awaitCaught(PATIENCE);
            resent.release();

            purge.result();

            assertNothingIsLeft();
            client.createSale(name, SaleRules.none());
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4, 5})
    @Tag("full")
    void theSameClientRepeatsAPurgeWhoseOutcomeWasUnknown(int step) throws InterruptedException {
        sale.end();
        Sale distant = connect(IMPATIENT).sale(name);
        Interception first = network.holdRequest(name);
        Background<Void> purge = Background.run(distant::purge);
        Interception held = advance(first, step);
        network.refuse();
        network.cut();
        deliver(held);
        assertThat(purge.failure()).isInstanceOf(OutcomeUnknownException.class);
        network.heal();

        distant.purge();

        assertNothingIsLeft();
    }

    @Test
    void aSaleThatWasLostOrNeverCreatedDoesNotPassForPurged() {
        assertThatThrownBy(client.sale("misspelt")::purge).isInstanceOf(NoSuchSaleException.class);
        sale.end();
        sale.purge();
        client.createSale(name, SaleRules.none()).end();
        new StoredSale(redis, name).loseAll();
        assertThatThrownBy(sale::purge).isInstanceOf(NoSuchSaleException.class);
        assertThatThrownBy(otherServer()::purge).isInstanceOf(NoSuchSaleException.class);
    }

    /** Closes a client whose purge has reached this step, and returns that step's request, still in the network. */
    private Interception cutPurge(int step) throws InterruptedException {
        sale.end();
        Interception held;
        Background<Void> purge;
        try (Latchkey dying = connect(DEFAULTS)) {
            Interception first = network.holdRequest(name);
            purge = Background.run(dying.sale(name)::purge);
            held = advance(first, step);
        }
        assertThat(purge.failure())
                .isInstanceOf(step == 1 ? IllegalStateException.class : OutcomeUnknownException.class);
        return held;
    }

    /** Lets the requests before this step through. */
    private Interception advance(Interception first, int step) throws InterruptedException {
        Interception held = first;
        held.awaitCaught(PATIENCE);
        for (int passed = 1; passed < step; passed++) {
            Interception next = network.holdRequest(name);
            held.release();
            next.awaitCaught(PATIENCE);
            held = next;
        }
        return held;
    }

    private Latchkey connect(Settings settings) {
        return closeLater(settings.connect(Latchkey.builder(network.url())));
    }

    private void assertNothingIsLeft() {
        assertThat(redis.call("KEYS", "*sale*")).isEmpty();
    }
}
