package dev.latchkey.internal.stock.reads;

import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.Contents;
import dev.latchkey.internal.stock.format.EventCodec;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.stock.OrderHistory;
import dev.latchkey.stock.OrderHistory.Gap;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.StockLimits;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * One search for an order's events. An index, or a time in each record, would cost every order of a rush time and memory, for
 * a question that is asked about few. So it reads the stream backwards in short steps, until the event that made the order.
 *
 * <p>The first step also reads the record, and later steps only go further back, so the result is of one moment.
 */
public final class OrderSearch {
    private static final Script FIND = SaleScripts.beside(OrderSearch.class, "find-order-events.lua");
    private static final String OLDEST = "-";
    private static final Instant LATEST = Instant.ofEpochMilli(Long.MAX_VALUE);

    /** When an order is thought to have been placed and last changed. */
    public record Hint(Instant placedAt, Instant changedAt) {
        public Hint {
            Objects.requireNonNull(placedAt, "The time of placing is null.");
            Objects.requireNonNull(changedAt, "The time of the last change is null.");
        }
    }

    private final SaleCalls calls;
    private final String id;

    /** Oldest first, with every extension of all holds, whether or not the order was held then. */
    private final Deque<EventCodec.Stored> found = new ArrayDeque<>();

    private Optional<String> anchor = Optional.empty();
    private boolean reachedFirst;
    private boolean tooLong;

    private OrderSearch(SaleCalls calls, String id) {
        this.calls = calls;
        this.id = id;
    }

    public static Optional<OrderHistory> run(SaleCalls calls, String id, Optional<Hint> hint) {
        return new OrderSearch(calls, StockLimits.checkId("An order's id", id)).run(hint);
    }

    private Optional<OrderHistory> run(Optional<Hint> hint) {
        Reply first = call("+", OLDEST);
        if (!first.hasNext()) {
            return Optional.empty();
        }
        OrderRecord order = Contents.readRecord(first.nextText(), first.nextBytes(), first.nextText());
        boolean barred = first.nextFlag();
        Optional<String> next = take(first);
        if (next.isPresent() && hint.isPresent() && found.stream().noneMatch(this::isOwn)) {
            OrderSearch narrow = new OrderSearch(calls, id);
            // A bound without a serial number takes in its whole millisecond.
            narrow.search(
                    Optional.of(millis(hint.get().changedAt())),
                    millis(hint.get().placedAt()));
            if (narrow.accountsFor(order, barred)) {
                return Optional.of(narrow.history(order));
            }
        }
        search(next, OLDEST);
        return Optional.of(history(order));
    }

    private static String millis(Instant time) {
        return Long.toString(
                time.isBefore(Instant.EPOCH) ? 0 : time.isAfter(LATEST) ? Long.MAX_VALUE : time.toEpochMilli());
    }

    private void search(Optional<String> from, String downTo) {
        Optional<String> next = from;
        while (next.isPresent()) {
            next = take(call(next.get(), downTo));
        }
    }

    private Reply call(String from, String downTo) {
        return calls.read(calls.call(FIND).arg(id).arg(from).arg(downTo));
    }

    /** Takes a step's events, and returns where to go on unless the search is over. */
    private Optional<String> take(Reply reply) {
        anchor = SaleCodec.unlessEmpty(reply.nextText());
        Optional<String> next = SaleCodec.unlessEmpty(reply.nextText());
        for (EventCodec.Stored stored : EventCodec.readAllNewestFirst(reply)) {
            if (isOwn(stored) || stored.event() instanceof SaleEvent.HoldsExtended) {
                tooLong = found.size() == StockLimits.HISTORY;
                if (!tooLong) {
                    found.addFirst(stored);
                    reachedFirst = makesOrder(stored.event());
                }
                if (tooLong || reachedFirst) {
                    return Optional.empty();
                }
            }
        }
        return next;
    }

    private boolean isOwn(EventCodec.Stored stored) {
        return stored.event() instanceof SaleEvent.CancelledLate cancel
                ? cancel.orderId().equals(id)
                : stored.after().filter(record -> record.id().equals(id)).isPresent();
    }

    private static boolean makesOrder(SaleEvent event) {
        return event instanceof SaleEvent.CancelledEarly
                || (event instanceof SaleEvent.OrderEvent change
                        && change.from().isEmpty());
    }

    /**
     * Returns whether the events lead from the order's making to its present record, so that none lies outside their times.
     * A first event as old as the anchor may be that of a forgotten order with the same id.
     */
    private boolean accountsFor(OrderRecord order, boolean barred) {
        Optional<OrderRecord> last =
                found.stream().flatMap(stored -> stored.after().stream()).reduce((earlier, later) -> later);
        return reachedFirst
                && last.equals(Optional.of(order))
                && (!barred || found.stream().anyMatch(stored -> stored.event() instanceof SaleEvent.CancelledLate))
                && anchor.map(EventCodec::timeOf)
                        .map(found.getFirst().event().time()::isAfter)
                        .orElse(true);
    }

    private OrderHistory history(OrderRecord order) {
        List<SaleEvent> events = new ArrayList<>();
        boolean held = stateAtStart(order) == OrderState.HELD;
        for (EventCodec.Stored stored : found) {
            if (held || isOwn(stored)) {
                events.add(stored.event());
            }
            held = stored.after()
                    .map(record -> record.state() == OrderState.HELD)
                    .orElse(held);
        }
        return new OrderHistory(order, events, gap());
    }

    private OrderState stateAtStart(OrderRecord order) {
        return found.stream()
                .map(EventCodec.Stored::event)
                .filter(SaleEvent.OrderEvent.class::isInstance)
                .findFirst()
                .flatMap(event -> ((SaleEvent.OrderEvent) event).from())
                .orElse(order.state());
    }

    private Optional<Gap> gap() {
        if (reachedFirst) {
            return found.getFirst().event() instanceof SaleEvent.Restored ? Optional.of(Gap.LOST) : Optional.empty();
        }
        return Optional.of(tooLong ? Gap.TOO_LONG : anchor.isPresent() ? Gap.TRIMMED : Gap.LOST);
    }
}
