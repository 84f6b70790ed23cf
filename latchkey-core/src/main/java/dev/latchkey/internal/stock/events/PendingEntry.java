package dev.latchkey.internal.stock.events;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.stock.format.EventCodec;
import dev.latchkey.internal.stock.format.Slice;
import dev.latchkey.stock.FailingEvent;
import dev.latchkey.stock.SaleEvent;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A stream entry that a group has been given, and how far the group has come in it.
 *
 * <p>Redis knows only whole entries as pending, but a pack's events are handled, fail and are tried again one by one. The group
 * goes through them in passes: the first tries all, and each later one those that have failed. Its progress is kept in the
 * entry's count of deliveries, so it is lost, restored and acknowledged only together with the entry. From the lowest bit up, that
 * count has the passes that have failed, the place of the next event in this pass, and a bit for each event that is handled.
 *
 * <p>Two consumers may report the same entry, after one has taken it over. Each report marks only events that were really
 * handled, so whichever comes last, at worst an event is delivered again.
 */
final class PendingEntry {
    /** Each delivery adds one to the count, so this leaves room for far more than an entry gets. */
    static final long TRIES_LIMIT = 1L << 24;

    /** With the {@link Slice#PACK_SIZE} bits from here on, the count has the 53 that Lua keeps exactly. */
    static final long FIRST_HANDLED = TRIES_LIMIT << 5;

    private final String id;
    private final List<SaleEvent> events;
    private final long failedPasses;
    private long handled;
    private int next;
    private long fewestTries;
    private boolean hasMoved;

    private PendingEntry(long deliveries, Slice slice, boolean hasFailed) {
        id = slice.entryId();
        events = EventCodec.events(slice);
        failedPasses = hasFailed ? Math.max(1, deliveries % TRIES_LIMIT) : 0;
        handled = deliveries / FIRST_HANDLED;
        next = (int) (deliveries % FIRST_HANDLED / TRIES_LIMIT);
        fewestTries = Long.bitCount(handled & ((1L << next) - 1)) < next ? failedPasses + 1 : TRIES_LIMIT - 1;
        skipHandled();
    }

    /** Reads an entry's count of deliveries and its slice. The flag says whether its first pass is over. */
    static PendingEntry read(Reply reply, boolean hasFailed) {
        return new PendingEntry(reply.nextLong(), Slice.read(reply), hasFailed);
    }

    String id() {
        return id;
    }

    /** Returns how often the next event has failed. */
    long failedPasses() {
        return failedPasses;
    }

    boolean hasNext() {
        return next < events.size();
    }

    SaleEvent next() {
        return events.get(next);
    }

    void nextWasHandled() {
        handled |= 1L << next;
        moveOn();
    }

    /** A pack's failed events share their pause, which follows the one that has been tried least. */
    void nextFailed(long tries) {
        fewestTries = Math.min(fewestTries, tries);
        moveOn();
    }

    private void moveOn() {
        next++;
        hasMoved = true;
        skipHandled();
    }

    private void skipHandled() {
        while (hasNext() && isHandled(next)) {
            next++;
        }
    }

    private boolean isHandled(int place) {
        return (handled & (1L << place)) != 0;
    }

    boolean isFinished() {
        return Long.bitCount(handled) == events.size();
    }

    /** Adds an entry that is not finished to a call of {@code consume.lua}, unless that has nothing to do with it. */
    void report(Call call) {
        if (hasMoved || failedPasses > 0 || !hasNext()) {
            long progress = hasNext() ? next * TRIES_LIMIT + failedPasses : fewestTries;
            call.arg(id).arg(handled * FIRST_HANDLED + progress).arg(events.size() - Long.bitCount(handled));
            call.arg(!hasNext() ? "wait" : failedPasses > 0 ? "due" : "keep");
        }
    }

    /** Returns the events that are not handled, of an entry whose first pass is over. */
    List<FailingEvent> failing(Instant nextTry) {
        return IntStream.range(0, events.size())
                .filter(place -> !isHandled(place))
                .mapToObj(place -> new FailingEvent(events.get(place), failedPasses + (place < next ? 1 : 0), nextTry))
                .toList();
    }
}
