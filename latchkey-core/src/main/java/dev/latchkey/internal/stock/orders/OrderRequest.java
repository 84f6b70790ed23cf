package dev.latchkey.internal.stock.orders;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.stock.calls.Deadline;
import dev.latchkey.internal.stock.calls.SaleErrors;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.internal.stock.format.SaleKeys;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Outcome.Status;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One order call on its way through a batch: it writes its arguments for {@code orders.lua} and reads its answer.
 *
 * <p>The script may defer a request behind expired holds or large orders, and it then joins the next batch. The batcher
 * times the first try, and one alarm times all later tries together. That alarm, on the timer thread, races with the
 * replies, on I/O threads; whichever sets {@code ended} first gives the caller its one result. A request that has ended is
 * left out of any batch that has yet to be sent.
 *
 * <p>Once a copy has been sent without an answer, the request is in doubt: that copy may still run. A refusal that it
 * could overturn is then reported as an unknown outcome.
 *
 * <p>A sale with a retention refuses a call whose oldest request was first sent longer ago than that, since it may have
 * forgotten the order. A request that is so old ends as unknown, and the others of its call are sent again.
 */
final class OrderRequest implements Batcher.Request {
    private static final char AGAIN = '+';
    private static final char TOO_OLD = '~';
    private static final char NO_SALE = '!';
    private static final char SUSPENDED = '?';
    private static final char NONE = '-';
    private static final int DETAILS_OFFSET = 3;

    private final Batcher<SaleKeys> batcher;
    private final Deadline deadline;
    private final SaleKeys sale;
    private final OrderCommand command;
    private final int weight;
    private final Consumer<Supplier<Outcome>> done;
    private final AtomicBoolean ended = new AtomicBoolean();
    private boolean inDoubt;
    private boolean leftOut;
    private boolean wasSent;
    private long firstSentNanos;

    /** Null until the request is deferred, which few are. */
    private volatile Scheduler.@Nullable Alarm alarm;

    /** The result is a supplier, so that it is decoded off the I/O thread and an exception has the caller's stack trace. */
    OrderRequest(
            Batcher<SaleKeys> batcher,
            Deadline deadline,
            SaleKeys sale,
            OrderCommand command,
            int weight,
            Consumer<Supplier<Outcome>> done) {
        this.batcher = batcher;
        this.deadline = deadline;
        this.sale = sale;
        this.command = command;
        this.weight = weight;
        this.done = done;
    }

    @Override
    public int weight() {
        return weight;
    }

    @Override
    public void writeTo(Call call) {
        leftOut = ended.get();
        if (!leftOut) {
            firstSentNanos = wasSent ? firstSentNanos : deadline.clock().nowNanos();
            wasSent = true;
            call.firstSentAt(firstSentNanos);
            call.column(0).add(command.id().getBytes(UTF_8));
            call.column(1).add(command.buyer());
            call.column(2).addUnlessRepeated(command.action());
        }
    }

    @Override
    public void replied(Reply reply) {
        if (leftOut) {
            return;
        }
        byte[] answer = reply.nextPart(SaleCodec.SEPARATOR);
        inDoubt |= reply.resent();
        if (answer[0] == TOO_OLD && isAsOldAs(Long.parseLong(textAfterMark(answer)))) {
            end(() -> {
                throw new OutcomeUnknownException(
                        "A call took longer to reach Redis than the sale's retention, and was not applied, since the sale may"
                                + " have forgotten its order. Repeat it only if you know that the id is new or still kept.",
                        null);
            });
        } else if (answer[0] == AGAIN || answer[0] == TOO_OLD) {
            defer();
        } else {
            end(() -> outcome(answer));
        }
    }

    @Override
    public void failed(Failure failure) {
        end(() -> {
            throw SaleErrors.ofWrite(failure.afterUnansweredCopy(inDoubt), advice());
        });
    }

    private boolean isAsOldAs(long millis) {
        return NANOSECONDS.toMillis(deadline.clock().nowNanos() - firstSentNanos) >= millis;
    }

    private static String textAfterMark(byte[] answer) {
        return new String(answer, 1, answer.length - 1, UTF_8);
    }

    private void defer() {
        if (!deadline.allowsAnotherTry()) {
            timeOut();
            return;
        }
        if (alarm == null) {
            alarm = deadline.clock().after(deadline.leftNanos(), this::timeOut);
        }
        batcher.add(sale, this);
    }

    private void timeOut() {
        failed(deadline.missed(sale.name(), "many expired holds or large orders came first"));
    }

    private void end(Supplier<Outcome> result) {
        if (ended.compareAndSet(false, true)) {
            Scheduler.Alarm pending = alarm;
            if (pending != null) {
                pending.cancel();
            }
            done.accept(result);
        }
    }

    private Outcome outcome(byte[] answer) {
        if (answer[0] == NO_SALE || answer[0] == SUSPENDED) {
            Optional<String> suspension =
                    answer[0] == SUSPENDED ? Optional.of(textAfterMark(answer)) : Optional.empty();
            throw SaleErrors.missingOrSuspended(sale.name(), suspension, inDoubt, advice());
        }
        Outcome outcome = decode(answer);
        if (inDoubt && !isFinal(outcome)) {
            throw new OutcomeUnknownException(
                    "A call was sent again after a lost connection and refused (" + outcome.status()
                            + "), but its first copy may still arrive and succeed. " + advice(),
                    null);
        }
        return outcome;
    }

    private static Outcome decode(byte[] answer) {
        Optional<OrderState> state =
                answer[1] == NONE ? Optional.empty() : Optional.of(SaleCodec.toState((char) answer[1]));
        String details = answer.length == DETAILS_OFFSET
                ? ""
                : new String(answer, DETAILS_OFFSET, answer.length - DETAILS_OFFSET, UTF_8);
        int deadlineEnd = state.isPresent() && state.get() == OrderState.HELD ? details.indexOf(' ') : -1;
        return new Outcome(
                status((char) answer[0]),
                state,
                SaleCodec.unlessEmpty(details.substring(deadlineEnd + 1)),
                answer[2] != NONE,
                deadlineEnd < 0 ? Optional.empty() : SaleCodec.toTime(details.substring(0, deadlineEnd)));
    }

    /** Returns whether a late copy of this request is sure to change nothing. */
    private boolean isFinal(Outcome outcome) {
        return outcome.accepted()
                || outcome.status() == Status.ID_REUSED
                || outcome.state()
                        .filter(state -> state != OrderState.HELD)
                        .filter(state -> state != OrderState.EXPIRED || !command.outlastsExpiry())
                        .isPresent();
    }

    private String advice() {
        return "The outcome of " + command.call() + " '" + command.id() + "' in sale '" + sale.name()
                + "' is unknown. Repeat the call with the same id.";
    }

    private static Status status(char letter) {
        return switch (letter) {
            case 'a' -> Status.ACCEPTED;
            case 'i' -> Status.ID_REUSED;
            case 'e' -> Status.EXPIRED;
            case 'w' -> Status.WRONG_STATE;
            case 'o' -> Status.UNKNOWN_ORDER;
            case 'n' -> Status.NOT_OPEN;
            case 'u' -> Status.UNKNOWN_SKU;
            case 's' -> Status.SOLD_OUT;
            case 'b' -> Status.BUYER_LIMIT;
            case 't' -> Status.TOTAL_LIMIT;
            case 'r' -> Status.REFUND_LIMIT;
            default -> throw new AssertionError("orders.lua has no status '" + letter + "'.");
        };
    }
}
