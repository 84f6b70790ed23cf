package dev.latchkey.lab.chaos.check;

import static dev.latchkey.lab.chaos.check.Operation.Kind.BUY;
import static dev.latchkey.lab.chaos.check.Operation.Kind.CONFIRM;
import static dev.latchkey.lab.chaos.check.Operation.Kind.REFUND;
import static dev.latchkey.lab.chaos.check.Operation.Kind.RESERVE;
import static dev.latchkey.lab.chaos.check.Operation.Result.ERROR;
import static dev.latchkey.lab.chaos.check.Operation.Result.OK;
import static dev.latchkey.lab.chaos.check.Operation.Result.REFUSED;
import static dev.latchkey.lab.chaos.check.Operation.Result.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.lab.chaos.check.Operation.Count;
import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lab.chaos.check.Operation.Result;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.StockLevel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each history is built by hand. An operation at time t lasts until t + 1, unless its end is given. */
class CheckerTest {
    private static final String LOCK = "left";
    private static final String SKU = "pen";
    private static final long TOTAL = 2;

    private final List<Operation> operations = new ArrayList<>();
    private final List<Fault> faults = new ArrayList<>();
    private final List<Audit.Entry> orders = new ArrayList<>();
    private final List<String> placed = new ArrayList<>();
    private long sold;

    @Test
    void leasesInTurnBreakNoRule() {
        lease("a", 1, 10, 20);
        lease("b", 2, 30, 40);
        assertBroken();
    }

    @Test
    void twoLeasesSeenValidTogetherOverlap() {
        lease("a", 1, 10, 100);
        lease("b", 2, 30, 40);
        lease("c", 3, 50, 60);
        assertBroken(Rule.ONE_VALID_LEASE, Rule.ONE_VALID_LEASE);
    }

    @Test
    void aLeaseThatKnowsItIsLostOverlapsNothing() {
        lease("a", 1, 10, 20);
        lease("b", 2, 30, 40);
        add("a", Kind.VALIDATE, 1, 50, 51, REFUSED);
        assertBroken();
    }

    @Test
    void aCheckThatReturnsLateProvesValidityOnlyAtItsStart() {
        lease("a", 1, 10, 20);
        add("a", Kind.VALIDATE, 1, 25, 90, OK);
        lease("b", 2, 30, 40);
        assertBroken();
    }

    @ParameterizedTest
    @CsvSource({"4", "5"})
    void aLaterGrantNeedsAHigherToken(long token) {
        lease("a", 5, 10, 20);
        lease("b", token, 30, 40);
        assertBroken(Rule.TOKENS_RISE);
    }

    @Test
    void aGrantThatArrivesLateMayHaveALowerTokenOnlyIfItIsNotValid() {
        add("a", Kind.ACQUIRE, 1, 5, 50, OK);
        lease("b", 2, 30, 40);
        assertBroken();
        add("a", Kind.VALIDATE, 1, 52, 53, OK);
        assertBroken(Rule.TOKENS_RISE);
    }

    @Test
    void aWriteAcceptedAfterANewerReadIsStale() {
        read(2, 10, Count.NONE);
        write(1, 20, 1, OK);
        assertBroken(Rule.NO_STALE_WRITE);
    }

    @Test
    void aWriteThatWasRefusedOrConcurrentIsNotStale() {
        read(3, 10, Count.NONE);
        write(2, 10, 1, OK);
        write(1, 20, 1, REFUSED);
        assertBroken();
    }

    @Test
    void aValueThatFallsBackHasLostAWrite() {
        write(1, 10, 1, OK);
        read(2, 20, Count.NONE);
        assertBroken(Rule.NO_LOST_WRITE);
    }

    @Test
    void twoWritesOfOneNumberHaveLostAnUpdate() {
        write(1, 10, 1, OK);
        write(2, 20, 1, OK);
        assertBroken(Rule.NO_LOST_WRITE);
    }

    @Test
    void anUnknownWriteMayBeAppliedOrNotButStaysOnceRead() {
        write(1, 10, 1, UNKNOWN);
        read(2, 20, Count.NONE);
        write(2, 30, 1, UNKNOWN);
        read(3, 40, new Count(1, 2));
        assertBroken();
        read(4, 50, Count.NONE);
        assertBroken(Rule.NO_LOST_WRITE);
    }

    @ParameterizedTest
    @CsvSource({"REFUSED", "UNAVAILABLE"})
    void aWriteSaidToHaveFailedMustNotBeRead(Result result) {
        write(1, 10, 1, result);
        read(2, 20, new Count(1, 1));
        assertBroken(Rule.REFUSALS_CHANGE_NOTHING);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            OK,      ,        SOLD,
            OK,      ,        ,         NO_LOST_ORDER
            UNKNOWN, ,        ,
            UNKNOWN, ,        SOLD,
            REFUSED, ,        SOLD,     REFUSALS_CHANGE_NOTHING
            ,        ,        SOLD,     REFUSALS_CHANGE_NOTHING
            OK,      OK,      REFUNDED,
            OK,      OK,      SOLD,     NO_LOST_ORDER
            OK,      UNKNOWN, SOLD,
            OK,      UNKNOWN, REFUNDED,
            OK,      UNKNOWN, ,         NO_LOST_ORDER
            OK,      REFUSED, REFUNDED, REFUSALS_CHANGE_NOTHING
            """)
    void anOrderEndsAsItsBuyerWasTold(Result buy, Result refund, OrderState end, Rule broken) {
        if (buy != null) {
            order("o", BUY, 10, buy);
        }
        if (refund != null) {
            order("o", REFUND, 20, refund);
        }
        if (end != null) {
            stored("o", end);
        }
        assertBroken(broken == null ? new Rule[0] : new Rule[] {broken});
    }

    @Test
    void aHoldMayExpireUnlessItWasConfirmed() {
        order("o", RESERVE, 10, OK);
        stored("o", OrderState.EXPIRED);
        assertBroken();
        order("o", CONFIRM, 20, OK);
        assertBroken(Rule.NO_LOST_ORDER);
    }

    @Test
    void anOrderWithTwoEventsIsDoubled() {
        bought("o");
        placed.add("o");
        assertBroken(Rule.NO_DOUBLED_ORDER);
    }

    @Test
    void theLevelsMustMatchTheOrders() {
        bought("o");
        sold++;
        assertBroken(Rule.LEVELS_ADD_UP);
    }

    @Test
    void sellingMoreThanTheStockDoesNotAddUp() {
        List.of("o", "p", "q").forEach(this::bought);
        assertBroken(Rule.LEVELS_ADD_UP);
    }

    @ParameterizedTest
    @CsvSource({"2, 1, 1, 1", "3, 1, 1, 1", "2, -1, 1, 2", "2, 2, -1, 1", "2, 2, 1, -1"})
    void everyLevelThatAClientSeesMustAddUp(long total, long available, long held, long soldThen) {
        StockLevel level = new StockLevel(SKU, total, available, held, soldThen);
        operations.add(new Operation("a", Kind.LEVEL, SKU, 0, 1, 2, OK, null, level, ""));
        assertBroken(Rule.LEVELS_ADD_UP);
    }

    @Test
    void progressCountsOnlyBetweenTheHealingAndTheEndOfTheWatch() {
        faults.add(new Fault("kill-server", "", 0, 5, 20, 40, false, List.of("a")));
        bought("o");
        write(1, 50, 2, OK);
        assertThat(check(false).violations())
                .extracting(Finding::summary)
                .containsExactly("after kill-server there was no write by a, no order by a, no write under left");
        write(1, 25, 1, OK);
        order("o", BUY, 30, OK);
        assertBroken();
    }

    @Test
    void anUnexpectedExceptionIsAViolation() {
        add("a", Kind.ACQUIRE, 0, 1, 2, ERROR);
        assertBroken(Rule.NO_UNEXPECTED_ERROR);
    }

    @ParameterizedTest
    @CsvSource({"true, true, 5, 0", "false, true, 5, 1", "true, false, 5, 1", "true, true, 60, 1"})
    void onlyAPromotionAtThatTimeAndAtTheDefaultLevelExcusesADoubleGrant(
            boolean defaultLevel, boolean promoted, long inStep, int violations) {
        lease("a", 1, 10, 50);
        lease("b", 2, 30, 40);
        faults.add(new Fault("promote-stale", "", inStep, 70, 80, 90, promoted, List.of()));
        assertThat(check(defaultLevel).violations()).hasSize(violations);
        assertThat(check(defaultLevel).unpromised()).hasSize(1 - violations);
    }

    @Test
    void noPromotionExcusesADoubledOrder() {
        bought("o");
        placed.add("o");
        faults.add(new Fault("promote-stale", "", 0, 5, 80, 90, true, List.of()));
        assertThat(check(true).violations()).extracting(Finding::rule).containsExactly(Rule.NO_DOUBLED_ORDER);
    }

    private void lease(String client, long token, long granted, long lastValid) {
        add(client, Kind.ACQUIRE, token, granted - 1, granted, OK);
        add(client, Kind.VALIDATE, token, lastValid, lastValid + 1, OK);
    }

    private void add(String client, Kind kind, long token, long start, long end, Result result) {
        operations.add(new Operation(client, kind, LOCK, token, start, end, result, null, null, ""));
    }

    private void read(long token, long time, Count count) {
        operations.add(new Operation("a", Kind.READ, LOCK, token, time, time + 1, OK, count, null, ""));
    }

    private void write(long token, long time, long number, Result result) {
        Count count = new Count(number, token);
        operations.add(new Operation("a", Kind.WRITE, LOCK, token, time, time + 1, result, count, null, ""));
    }

    private void order(String id, Kind kind, long time, Result result) {
        operations.add(new Operation("a", kind, id, 0, time, time + 1, result, null, null, ""));
    }

    private void stored(String id, OrderState state) {
        orders.add(new Audit.Entry(id, state, List.of(new OrderLine(SKU, 1))));
        placed.add(id);
        sold += state == OrderState.SOLD ? 1 : 0;
    }

    private void bought(String id) {
        order(id, BUY, 10, OK);
        stored(id, OrderState.SOLD);
    }

    private Checker.Verdict check(boolean defaultLevel) {
        List<StockLevel> levels = List.of(new StockLevel(SKU, TOTAL, TOTAL - sold, 0, sold));
        Audit audit = new Audit(Map.of(SKU, TOTAL), levels, orders, placed);
        return Checker.check(new History(0, List.of(LOCK), operations, faults, audit), defaultLevel);
    }

    private void assertBroken(Rule... rules) {
        assertThat(check(false).violations()).extracting(Finding::rule).containsExactly(rules);
    }
}
