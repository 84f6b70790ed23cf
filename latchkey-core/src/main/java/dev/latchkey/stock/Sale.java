package dev.latchkey.stock;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A set of SKUs and the orders against them. For every SKU, always, {@code total = available + held + sold} and none is
 * negative. Safe for many threads, clients and servers at once; concurrent order calls share round trips.
 *
 * <p>A refusal is an {@link Outcome}. These are exceptions, or failed futures:
 *
 * <ul>
 *   <li>{@link IllegalArgumentException}: a bad argument. It is thrown before anything is sent.
 *   <li>{@link NoSuchSaleException}: the sale does not exist. That never reads as "sold out".
 *   <li>{@link SaleSuspendedException}: the sale has lost history, or may have, and takes no order call.
 *   <li>{@link dev.latchkey.OutcomeUnknownException}: a write got no final answer. Every write is safe to repeat with
 *       the same arguments. The first call may still run later, so after this a refusal of the order is final only once
 *       {@link #cancel} has been accepted.
 *   <li>{@link dev.latchkey.RedisUnavailableException}: a read got no answer, or ran out of time behind many
 *       expired holds.
 *   <li>{@link dev.latchkey.OverloadedException}: the client has 100,000 order calls in flight.
 * </ul>
 *
 * <p>An interrupt does not stop a blocking call, and cancelling a future does not withdraw one. Futures complete on the
 * client's callback threads. Calls that overlap in time may take effect in any order.
 */
public interface Sale {
    /** Returns the sale's name. */
    String name();

    /** Sells an order at once. The same order again changes nothing, and is accepted while it is held or sold. */
    Outcome buy(Order order);

    /** As {@link #buy}, without blocking. */
    CompletableFuture<Outcome> buyAsync(Order order);

    /**
     * Holds an order's units until it is confirmed or cancelled, or the time is up by Redis's clock. The same order again
     * changes nothing, the deadline included, and is accepted while it is held or sold, even after an amendment.
     *
     * @param hold from 1 ms to 30 days
     */
    Outcome reserve(Order order, Duration hold);

    /** As {@link #reserve}, without blocking. */
    CompletableFuture<Outcome> reserveAsync(Order order, Duration hold);

    /**
     * Replaces a held order's lines, whole or not at all. Its own units count as available, and its deadline stays. A
     * refusal leaves the hold as it was. Only more units of a SKU need an open sale, stock and the buyer's allowance.
     *
     * <p>{@link #confirm} sells the lines that the order has by then. So before you take a payment, freeze the cart: amend it
     * to the lines that you charge for with the revision {@link Long#MAX_VALUE}, which no later amendment can pass.
     *
     * @param revision the caller's number for this cart, from 1; numbers may be skipped. One that is not above the order's
     *     changes nothing, and is accepted as a repeat while the order is held or sold. {@link #order} has the lines
     */
    Outcome amend(String orderId, long revision, List<OrderLine> lines);

    /** As {@link #amend}, without blocking. */
    CompletableFuture<Outcome> amendAsync(String orderId, long revision, List<OrderLine> lines);

    /**
     * Moves a held order's deadline to this long from now, unless it is later already.
     *
     * @param hold from 1 ms to 30 days
     */
    Outcome extend(String orderId, Duration hold);

    /** As {@link #extend}, without blocking. */
    CompletableFuture<Outcome> extendAsync(String orderId, Duration hold);

    /**
     * Sells a held order. Accepted if the order is now sold. It is refused after the deadline, and as sold out while a
     * {@linkplain StockLevel#shortfall shortfall} leaves too few real units.
     */
    Outcome confirm(String orderId);

    /** As {@link #confirm}, without blocking. */
    CompletableFuture<Outcome> confirmAsync(String orderId);

    /**
     * As {@link #confirm}, but takes an expired order's units again if they and the buyer's allowance are still there, and
     * the sale is not paused, ended or yet to open. Otherwise the status is {@code EXPIRED}, and a later call may succeed:
     * {@link #cancel} the order before you refund its payment.
     */
    Outcome confirmIfAvailable(String orderId);

    /** As {@link #confirmIfAvailable}, without blocking. */
    CompletableFuture<Outcome> confirmIfAvailableAsync(String orderId);

    /**
     * Returns a held order's units. Accepted if the order is now cancelled. For an id that the sale has not seen, it
     * leaves a marker that refuses the order if it comes later. An expired order stays so, and from now on for good.
     */
    Outcome cancel(String orderId);

    /** As {@link #cancel}, without blocking. */
    CompletableFuture<Outcome> cancelAsync(String orderId);

    /** Returns the units that a sold order has left. Accepted if the order is now refunded. */
    Outcome refund(String orderId);

    /**
     * Takes back some units of a sold order, whole or not at all, once per refund id. No unit comes back twice. The order
     * stays sold until it has none left.
     */
    Outcome refund(Refund refund);

    /** As {@link #refund(String)}, without blocking. */
    CompletableFuture<Outcome> refundAsync(String orderId);

    /** As {@link #refund(Refund)}, without blocking. */
    CompletableFuture<Outcome> refundAsync(Refund refund);

    /**
     * Adds SKUs, and never resets one that exists. The whole map is checked first and then written in small steps, so
     * after a failure part of it may be loaded: run it again.
     *
     * @param totals units by SKU, each from 0 to 1,000,000,000,000
     * @throws SaleConflictException if the sale would pass 5,000,000 SKUs
     */
    LoadResult load(Map<String, Long> totals);

    /**
     * Restocks a SKU, or writes units off, once per id. A write-off takes only available units, or is refused.
     *
     * @param delta positive to restock, negative to write off; not zero
     */
    Outcome adjust(String adjustmentId, String sku, long delta);

    /**
     * Corrects levels to a count, while trade goes on. Sales, restocked refunds and adjustments since the count are allowed
     * for. A SKU that has a newer count is left alone; of two counts of the same time, the one that came later stands. A
     * count below what is held or has been sold since leaves a {@linkplain StockLevel#shortfall shortfall}.
     *
     * <p>Each SKU is corrected atomically, but not all at once: after a failure, run it again with the same arguments.
     *
     * @param id any text of 1 to 256 characters, unique among the sale's recounts
     * @param units by SKU, how many unsold units there were, held ones included; each from 0 to 1,000,000,000,000
     * @param asOf when that was so. Up to 5 s ahead of Redis's clock means now
     * @throws IllegalArgumentException if {@code asOf} is further ahead, or older than the history that the sale keeps
     * @throws SaleConflictException if the id belongs to a recount with other units or another time
     */
    RecountResult recount(String id, Map<String, Long> units, Instant asOf);

    /** Returns what {@link #recount} would do now, and changes nothing. */
    RecountResult previewRecount(String id, Map<String, Long> units, Instant asOf);

    /**
     * Limits the units that one buyer holds or owns of these SKUs together, beside the sale's own limit and other groups.
     * Orders placed before count towards it, and stay as they are. It replaces any group of this name.
     *
     * @param skus up to 1,000; none removes the group
     * @throws NoSuchSkuException if the sale has not loaded one of them
     * @throws SaleConflictException if a SKU would be in more than 2 groups, the groups of more than 20 SKUs would have over
     *     2,000 together, or the sale would have more than 100,000 groups
     */
    void limitGroup(String name, long unitsPerBuyer, Collection<String> skus);

    /** Returns the limit groups, sorted by name. */
    List<LimitGroup> limitGroups();

    /** Returns an order's present state, or empty if the sale has none of this id. Refusals are not stored. */
    Optional<OrderRecord> order(String orderId);

    /**
     * Returns an order with its events, or empty if the sale has none of this id. It searches the sale's events from the
     * newest back to the order's first, in short steps while the sale goes on. So it is for a person's question, and not
     * for every order: an old order takes longer than a new one.
     *
     * @throws SaleSuspendedException while the sale is being recovered
     */
    Optional<OrderHistory> history(String orderId);

    /**
     * As {@link #history(String)}, but searches first between two times, such as the ledger's. Times that are wrong or out
     * of date only make it slower.
     *
     * @param placedAt no later than the order's first event, by Redis's clock
     * @param changedAt no earlier than its last
     */
    Optional<OrderHistory> history(String orderId, Instant placedAt, Instant changedAt);

    /**
     * Returns a SKU's present level.
     *
     * @throws NoSuchSkuException if the sale has not loaded it
     * @throws SaleSuspendedException instead, if the sale is suspended and so may have lost it
     */
    StockLevel stock(String sku);

    /**
     * Returns some levels of one moment, by SKU and in the order given. SKUs that the sale has not loaded are left out.
     *
     * @param skus up to 1,000
     * @throws SaleSuspendedException if the sale lacks one, and is suspended and so may have lost it
     */
    Map<String, StockLevel> stock(Collection<String> skus);

    /**
     * Returns how many SKUs have no unit available. It reads an index, which it first checks, in small steps, against what
     * has changed since any client last did so.
     */
    long soldOutCount();

    /** As {@link #levels}, for the SKUs that have no unit available. Every SKU with a shortfall is among them. */
    Page<StockLevel> soldOut(String cursor, int limit);

    /**
     * Counts the orders that were accepted, and returns the newest. Unlike {@link SaleInfo#orders} and {@link #recentOrders},
     * it leaves out ids that were only cancelled. It reads, in small steps, the events since any client last called it.
     *
     * @throws SaleSuspendedException if Redis lacks some of the sale's keys, or it is being recovered
     */
    OrderTally tally();

    /** Returns the sale's status, rules and sums. */
    SaleInfo info();

    /** As {@link #info}, in one round trip. It does not wait while many expired holds are being returned. */
    SaleOverview overview();

    /**
     * Lists levels, sorted by the UTF-8 bytes of their SKUs.
     *
     * @param cursor {@link Page#FIRST}, a page's {@code next}, or any text from which on to list
     * @param limit from 1 to 10,000, here and in the other listings
     */
    Page<StockLevel> levels(String cursor, int limit);

    /**
     * As {@link #levels}, for a batch job such as an export. A page has up to 200 levels, all of one moment. It waits for
     * any number of expired holds to be returned, even if that takes longer than the client's timeout.
     */
    Page<StockLevel> scanLevels(String cursor);

    /**
     * Lists orders in their present states, oldest first. No order is listed twice or left out while the sale goes on.
     *
     * @param cursor {@link Page#FIRST} or a page's {@code next}
     */
    Page<OrderRecord> orders(String cursor, int limit);

    /** Returns the newest orders in their present states, newest first. */
    List<OrderRecord> recentOrders(int limit);

    /**
     * Lists events, oldest first, after expiring the holds that are due. The first page starts at the oldest that is
     * kept. A reader that must see all calls {@link #markHandled}, which holds back the retention.
     *
     * @param cursor {@link Page#FIRST}, a page's {@code next}, or an event's id; that event is included
     * @throws CursorGoneException if the sale does not have the cursor's event
     */
    Page<SaleEvent> events(String cursor, int limit);

    /**
     * As {@link #events}, from the event that follows this one. If more are there, the page's {@code next} is the id of its
     * last event.
     *
     * @param eventId the last event that the reader has, or {@link Page#FIRST}
     * @throws CursorGoneException if the sale does not have this event, or has been purged or lost. An event that the
     *     retention has removed still serves while the next is kept
     */
    Page<SaleEvent> eventsAfter(String eventId, int limit);

    /**
     * As {@link #eventsAfter}, but waits for an event if there is none yet, and gives an empty page if none comes. A page
     * has up to 200 events, whatever the limit. The wait holds no thread and makes no calls to Redis of its own; cancelling
     * the future ends it. A client may have 10,000 waits.
     *
     * @param wait up to a day
     */
    CompletableFuture<Page<SaleEvent>> eventsAfterAsync(String eventId, int limit, Duration wait);

    /**
     * Delivers each event at least once to one consumer of the group, on a thread of its own, until closed. A new group
     * starts from the oldest event that is kept. A lone consumer whose handler succeeds gets them in order.
     *
     * <p>An event whose handler throws is tried three times, 200 ms apart, and then after pauses that grow from 10 s to a
     * minute, without limit. Later events go on meanwhile, and {@link #failingEvents} lists it. Events that a dead consumer
     * left are delivered again after 10 s. The consumer also expires holds, so an idle sale still reports them.
     *
     * @param group any text of 1 to 256 characters
     * @throws dev.latchkey.OverloadedException if the client already runs 1,000 consumers
     */
    Subscription consume(String group, Consumer<? super SaleEvent> handler);

    /** Returns the groups that have {@linkplain #failingEvents failing events}, sorted, each with their number. */
    Map<String, Long> failingGroups();

    /**
     * Returns the oldest events on which the group's handler has thrown and not yet succeeded, on whichever server.
     *
     * @param limit from 1 to 10,000
     */
    List<FailingEvent> failingEvents(String group, int limit);

    /**
     * Tells {@link #purge} and the retention how far a reader of {@link #events} has come that keeps its own position. Do not use the same
     * group with {@link #consume}.
     *
     * @param eventId the last event that it has handled, or {@link Page#FIRST} if none
     * @throws CursorGoneException if the sale does not have this event
     * @throws SaleSuspendedException if Redis has lost all the sale's events, or it is being recovered
     */
    void markHandled(String group, String eventId);

    /**
     * As {@link #markHandled}, for a reader that is trusted less. It makes no group, and ignores an event before the group's
     * position, so it never holds back more than before.
     *
     * @return false, with nothing changed, unless {@link #markHandled} has made the group and no consumer has used it
     */
    boolean advanceGroup(String group, String eventId);

    /**
     * Returns the last event that a group has marked as handled, {@link Page#FIRST} if none, or empty if there is no such
     * group. For a group of {@link #consume}, it is the last that was delivered.
     */
    Optional<String> groupPosition(String group);

    /** Forgets a group that is no longer in use, so that it does not hold up {@link #purge}, {@link #resume} or the retention. */
    void removeGroup(String group);

    /** Replaces the rules, the retention included. Units that buyers already hold or own count towards a new limit. */
    void updateRules(SaleRules rules);

    /**
     * Stops new orders until {@link #resume}.
     *
     * @throws SaleConflictException if the sale has ended
     */
    void pause();

    /**
     * Takes new orders again. On a suspended sale, this is the operator's word that the loss is accepted: holds' deadlines
     * move by the length of the suspension, and a sale that had ended stays ended.
     *
     * @throws SaleConflictException if the sale has ended and is not suspended; or if it must be recovered instead, because
     *     a key is missing, or a ledger knows more than Redis or has not checked
     */
    void resume();

    /**
     * As {@link #resume}, but never accepts a loss, even of a sale that is suspended during the call.
     *
     * @throws SaleSuspendedException if the sale is suspended
     */
    void resumeUnlessSuspended();

    /** Stops new orders for good. */
    void end();

    /** Checks the levels against the order records, in small steps, while the sale goes on. It repairs nothing. */
    Reconciliation reconcile();

    /**
     * Deletes the sale with its orders, events and any holds that are left. Redis frees the memory in the background.
     * It is safe to repeat from any client: for 30 days, a sale that has been purged is no error.
     *
     * @throws NoSuchSaleException if Redis has no such sale and remembers no purge of it
     * @throws SaleConflictException if the sale has not ended, or a group has events that it has not handled
     */
    void purge();

    /**
     * Returns when a sale of this name was last purged, which tells a purge from a loss. Redis remembers that for 30 days,
     * or for as long as a later sale of the name exists. The sale need not exist. For a purge by release 0.1.0, it is the time
     * of the sale's last event.
     */
    Optional<Instant> purgedAt();

    /**
     * Returns the time up to which the {@linkplain SaleRules#withRetention retention} may have removed orders and events, or
     * empty if it has removed none. After a recovery that left out old sales, it is the time of that recovery.
     */
    Optional<Instant> trimmedAt();

    /**
     * Returns the object behind this handle, as JDBC's {@code unwrap} does. The ledger uses it to reach the
     * sale's connection, so a decorator must forward it like any other method. Applications have no other use for it.
     *
     * @throws IllegalArgumentException if there is no object of that type
     */
    <T> T unwrap(Class<T> type);
}
