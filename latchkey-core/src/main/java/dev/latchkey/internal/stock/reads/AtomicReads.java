package dev.latchkey.internal.stock.reads;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.calls.Deadline;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleErrors;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.Contents;
import dev.latchkey.internal.stock.format.CountStamp;
import dev.latchkey.internal.stock.format.EventCodec;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.stock.NoSuchSkuException;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.OrderTally;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.SaleSuspendedException;
import dev.latchkey.stock.StockLevel;
import dev.latchkey.stock.StockLimits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** Reads that Redis answers in one call, and that therefore show a sale at one moment. */
public record AtomicReads(SaleCalls calls) {
    /** Each page waits behind batches of orders, so a ledger needs long ones. The script still bounds entries and bytes. */
    private static final int LONG_PAGE = 2_600;

    private static final int NEWEST_ORDERS = 12;

    private static final Script INFO = SaleScripts.beside(AtomicReads.class, "info.lua");
    private static final Script LEVELS = SaleScripts.beside(AtomicReads.class, "list-levels.lua");
    private static final Script LEVELS_OF = SaleScripts.beside(AtomicReads.class, "get-levels.lua");
    private static final Script SOLD_OUT = SaleScripts.beside(AtomicReads.class, "sold-out.lua");
    private static final Script TALLY = SaleScripts.beside(AtomicReads.class, "tally-orders.lua");
    private static final Script ORDER = SaleScripts.beside(AtomicReads.class, "get-order.lua");
    private static final Script ORDERS = SaleScripts.beside(AtomicReads.class, "list-orders.lua");
    private static final Script EVENTS = SaleScripts.beside(AtomicReads.class, "list-events.lua");

    /**
     * A sale's status, rules and sums.
     *
     * @param id tells it from any other sale that has had its name
     * @param revision counts the changes of its status and rules
     * @param status what the operator has set, even while the sale is suspended
     * @param backlog whether its sums may still count holds that have expired
     * @param anchor the last event that the retention has dealt with
     */
    public record Snapshot(
            String id,
            long revision,
            String lastEventId,
            SaleStatus status,
            SaleInfo info,
            boolean backlog,
            Optional<String> anchor) {}

    /**
     * Some levels.
     *
     * @param suspension why the sale is suspended, if it is
     * @param lastEventId the last event that they reflect
     */
    public record Levels(Optional<String> suspension, String lastEventId, Page<StockLevel> page) {}

    /**
     * The levels of those of some SKUs that the sale has, and the last count of those that have had one.
     *
     * @param lastEventId the last event that they reflect
     */
    public record Counted(String lastEventId, Map<String, StockLevel> levels, Map<String, CountStamp> stamps) {}

    /** Some of the SKUs that have no unit available, and how many there are in all. */
    public record SoldOut(long count, Page<StockLevel> page) {}

    /** Waits, within the timeout, until no expired hold is counted. */
    public SaleInfo info() {
        return toSnapshot(calls.read(calls.call(INFO).arg(true))).info();
    }

    /** As {@link #info}, for a batch job, which waits for any number of expired holds. */
    public Snapshot snapshotAfterBacklog() {
        return toSnapshot(calls.readInSteps(calls.call(INFO).arg(true)));
    }

    /** Takes one round trip, however many holds have expired. */
    public Snapshot snapshot() {
        return snapshot(calls.deadline());
    }

    public Snapshot snapshot(Deadline deadline) {
        return toSnapshot(calls.read(calls.call(INFO).arg(false), deadline));
    }

    private static Snapshot toSnapshot(Reply reply) {
        String id = reply.nextText();
        long revision = reply.nextLong();
        String lastEventId = reply.nextText();
        SaleStatus status = SaleCodec.toStatus(reply.nextText());
        SaleRules rules = SaleCodec.toRules(reply.nextBytes());
        long skus = reply.nextLong();
        long orders = reply.nextLong();
        long events = reply.nextLong();
        long netTotal = Long.parseLong(reply.nextText());
        long total = netTotal + Long.parseLong(reply.nextText());
        long held = Long.parseLong(reply.nextText());
        long sold = Long.parseLong(reply.nextText());
        Optional<String> reason = SaleCodec.unlessEmpty(reply.nextText());
        SaleStatus shown = reason.isPresent() ? SaleStatus.SUSPENDED : status;
        return new Snapshot(
                id,
                revision,
                lastEventId,
                status,
                new SaleInfo(shown, rules, skus, orders, events, total, held, sold, reason),
                reply.nextFlag(),
                SaleCodec.unlessEmpty(reply.nextText()));
    }

    /** Returns one SKU's level. A suspended sale does not advise loading a missing SKU, which could sell its units twice. */
    public StockLevel stock(String sku) {
        Levels found = levels(calls::read, StockLimits.checkId("A SKU", sku), 1);
        return found.page().items().stream()
                .filter(level -> level.sku().equals(sku))
                .findAny()
                .orElseThrow(() -> {
                    String start = "Sale '" + calls.name() + "' has no SKU '" + sku + "'. ";
                    return found.suspension().isEmpty()
                            ? new NoSuchSkuException(start + "Check its spelling, or load it.")
                            : new SaleSuspendedException(start + "It may be lost. "
                                    + SaleErrors.suspensionMessage(
                                            calls.name(), found.suspension().get()));
                });
    }

    public Map<String, StockLevel> stock(Collection<String> skus) {
        Objects.requireNonNull(skus, "The SKUs are null.");
        Require.between("The number of SKUs in one read", skus.size(), 0, StockLimits.SKUS_AT_ONCE);
        List<String> checked =
                skus.stream().map(sku -> StockLimits.checkId("A SKU", sku)).toList();
        return levelsOf(calls::read, checked, /* withStamps= */ false).levels();
    }

    /** For a batch job, which waits for any number of expired holds. It acts on the result, so it waits for the replicas. */
    public Counted counted(List<String> skus) {
        return levelsOf(call -> calls.readInSteps(call.acknowledged()), skus, /* withStamps= */ true);
    }

    private Counted levelsOf(Function<Call, Reply> read, List<String> skus, boolean withStamps) {
        Call call = calls.call(LEVELS_OF).arg(withStamps);
        skus.forEach(call::arg);
        Reply reply = read.apply(call);
        String lastEventId = reply.nextText();
        Map<String, StockLevel> levels = new LinkedHashMap<>();
        Map<String, CountStamp> stamps = new HashMap<>();
        for (String sku : skus) {
            byte[] level = reply.nextBytes();
            if (level.length > 0) {
                levels.put(sku, SaleCodec.toLevel(sku, level));
            }
            if (withStamps) {
                CountStamp.read(reply.nextBytes()).ifPresent(stamp -> stamps.put(sku, stamp));
            }
        }
        return new Counted(lastEventId, Collections.unmodifiableMap(levels), stamps);
    }

    public SoldOut soldOut(String fromSku, int count) {
        Reply reply = catchUp(() -> calls.call(SOLD_OUT).arg(fromSku).arg(count));
        return new SoldOut(reply.nextLong(), toLevels(reply));
    }

    /** Each order is read in a call of its own, since one may have 400 kB. An id that was forgotten may be barred by now. */
    public OrderTally tally() {
        Reply reply = catchUp(() -> calls.call(TALLY).arg(NEWEST_ORDERS));
        long accepted = reply.nextLong();
        boolean complete = reply.nextFlag();
        Map<String, OrderRecord> newest = new LinkedHashMap<>();
        while (reply.hasNext()) {
            order(reply.nextText())
                    .filter(found -> found.order().isPresent())
                    .ifPresent(found -> newest.putIfAbsent(found.id(), found));
        }
        return new OrderTally(accepted, complete, List.copyOf(newest.values()));
    }

    /** Repeats a read until it has allowed for the events that came before it; see {@code catching-up.lua}. */
    private Reply catchUp(Supplier<Call> step) {
        Reply reply = calls.read(step.get().arg(""));
        while (!reply.nextFlag()) {
            reply = calls.read(step.get().arg(reply.nextText()));
        }
        return reply;
    }

    /** Returns as many levels as one call carries, for a batch job, which waits for any number of expired holds. */
    public Levels levels(String fromSku) {
        return levels(calls::readInSteps, fromSku, SaleScripts.STEP);
    }

    Levels levels(Function<Call, Reply> read, String fromSku, int count) {
        Reply reply = read.apply(calls.call(LEVELS).arg(fromSku).arg(count));
        Optional<String> suspension = SaleCodec.unlessEmpty(reply.nextText());
        return new Levels(suspension, reply.nextText(), toLevels(reply));
    }

    private static Page<StockLevel> toLevels(Reply reply) {
        Optional<String> next = cursor(reply);
        List<StockLevel> levels = new ArrayList<>();
        while (reply.hasNext()) {
            levels.add(SaleCodec.toLevel(reply.nextText(), reply.nextBytes()));
        }
        return new Page<>(levels, next);
    }

    public Optional<OrderRecord> order(String id) {
        return toRecords(calls.read(calls.call(ORDER).arg(StockLimits.checkId("An order's id", id)))).stream()
                .findAny();
    }

    Page<OrderRecord> orders(String fromEvent, int count, boolean backwards) {
        Reply reply = calls.read(calls.call(ORDERS)
                .arg(fromEvent)
                .arg(count)
                .arg(SaleScripts.STEP)
                .arg(backwards));
        Optional<String> next = cursor(reply);
        return new Page<>(toRecords(reply), next);
    }

    /** As {@link #eventRange}, from a cursor on, inclusive. */
    public Page<SaleEvent> events(String cursor) {
        return toEvents(calls.read(
                eventsCall(EventCodec.position(cursor), "+", LONG_PAGE).acknowledged()));
    }

    /**
     * Returns as many events as one call carries, without waiting for expired holds. Both ends are in the syntax of
     * {@code XRANGE}. Callers act on events, so it waits until the replicas have them.
     */
    public Page<SaleEvent> eventRange(String from, String to) {
        return toEvents(calls.read(eventsCall(from, to, SaleScripts.STEP).acknowledged()));
    }

    /**
     * Returns two events at most, from the cursor on, inclusive. The replicas may lack them, so nothing may act on them.
     * Waiting for the replicas costs a write, so it does that only if the client has yet to see the sale's history.
     */
    public Page<SaleEvent> peekEvents(String cursor) {
        Call call = eventsCall(EventCodec.position(cursor), "+", 2);
        return toEvents(calls.read(calls.hasSeenHistory() ? call : call.acknowledged()));
    }

    private Call eventsCall(String from, String to, int count) {
        return calls.callInGrace(EVENTS).arg(from).arg(to).arg(count);
    }

    static Page<SaleEvent> toEvents(Reply reply) {
        Optional<String> next = cursor(reply);
        return new Page<>(EventCodec.readAll(reply), next);
    }

    private static Optional<String> cursor(Reply reply) {
        return SaleCodec.unlessEmpty(reply.nextText());
    }

    private static List<OrderRecord> toRecords(Reply reply) {
        List<OrderRecord> records = new ArrayList<>();
        while (reply.hasNext()) {
            records.add(Contents.readRecord(reply.nextText(), reply.nextBytes(), reply.nextText()));
        }
        return records;
    }
}
