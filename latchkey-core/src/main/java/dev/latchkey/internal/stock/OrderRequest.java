package dev.latchkey.internal.stock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Outcome.Status;
import dev.latchkey.stock.SaleSuspendedException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Packs one request for {@code orders.lua} and reads its answer.
 *
 * <p>The batcher times the first try. If the script puts the request off, an alarm times all later tries together, and
 * then races with their replies for the one end. A request that has ended is left out of any batch that is still to
 * leave. Like any write that runs out of time, it is reported as unknown, so that callers have one case to handle.
 */
final class OrderRequest implements Batcher.Request {
    private static final char AGAIN = '+';
    private static final char NO_SALE = '!';
    private static final char SUSPENDED = '?';
    private static final char NONE = '-';
    private static final int SKU_OFFSET = 3;

    /** A request as the script takes it. */
    @SuppressWarnings("ArrayRecordComponent") // Encoded once and never compared.
    record Message(String verb, String id, byte[] buyer, byte[] action, int lines) {
        private static final byte[] NO_BUYER = {};

        /** The verb is followed by the details, and then the cart. */
        static Message placing(Order order, String... verbAndDetails) {
            return new Message(
                    verbAndDetails[0],
                    order.id(),
                    Fields.join(List.of(order.buyer(), "")),
                    Fields.ofCart(order, verbAndDetails),
                    order.lines().size());
        }

        static Message about(String id, String... verbAndDetails) {
            return new Message(verbAndDetails[0], id, NO_BUYER, Fields.join(List.of(verbAndDetails)), 1);
        }
    }

    private final Batcher<SaleKeys> batcher;
    private final Scheduler scheduler;
    private final Deadline deadline;
    private final SaleKeys sale;
    private final Message message;
    private final Consumer<Supplier<Outcome>> done;
    private final AtomicBoolean ended = new AtomicBoolean();
    private boolean inDoubt;
    private boolean leftOut;

    /** Null until the request is put off, which few are. */
    private volatile Scheduler.@Nullable Alarm alarm;

    /** The end comes as a supplier, so that an exception is made on the thread that takes it. */
    OrderRequest(
            Batcher<SaleKeys> batcher,
            Scheduler scheduler,
            Deadline deadline,
            SaleKeys sale,
            Message message,
            Consumer<Supplier<Outcome>> done) {
        this.batcher = batcher;
        this.scheduler = scheduler;
        this.deadline = deadline;
        this.sale = sale;
        this.message = message;
        this.done = done;
    }

    @Override
    public int weight() {
        return SaleCalls.weight(message.lines(), message.buyer().length + message.action().length);
    }

    @Override
    public void writeTo(Call call) {
        leftOut = ended.get();
        if (!leftOut) {
            call.arg(message.id()).arg(message.buyer()).arg(message.action());
        }
    }

    @Override
    public void replied(Reply reply) {
        if (leftOut) {
            return;
        }
        byte[] answer = reply.nextBytes();
        inDoubt |= reply.resent();
        if (answer[0] == AGAIN) {
            putOff();
        } else {
            end(() -> outcome(answer));
        }
    }

    @Override
    public void failed(Failure failure) {
        end(() -> {
            throw SaleCalls.writeException(failure.afterUnansweredCopy(inDoubt), advice());
        });
    }

    private void putOff() {
        if (!deadline.allowsAnotherTry()) {
            timeOut();
            return;
        }
        if (alarm == null) {
            alarm = scheduler.after(deadline.leftNanos(), this::timeOut);
        }
        batcher.add(sale, this);
    }

    private void timeOut() {
        failed(deadline.missed(sale.name(), "many expired holds or large orders came first"));
    }

    private void end(Supplier<Outcome> end) {
        if (ended.compareAndSet(false, true)) {
            Scheduler.Alarm pending = alarm;
            if (pending != null) {
                pending.cancel();
            }
            done.accept(end);
        }
    }

    private Outcome outcome(byte[] answer) {
        if (answer[0] == NO_SALE || answer[0] == SUSPENDED) {
            RuntimeException refusal = answer[0] == NO_SALE
                    ? SaleCalls.noSuchSale(sale.name())
                    : new SaleSuspendedException(
                            SaleCalls.suspension(sale.name(), new String(answer, 1, answer.length - 1, UTF_8)));
            // An unanswered copy may have run before the loss, and a recovery would bring it back. Or it may yet run.
            throw inDoubt ? new OutcomeUnknownException(refusal.getMessage() + " " + advice(), null) : refusal;
        }
        Outcome outcome = new Outcome(
                status((char) answer[0]),
                answer[1] == NONE ? Optional.empty() : Optional.of(Fields.toState((char) answer[1])),
                answer.length == SKU_OFFSET
                        ? Optional.empty()
                        : Optional.of(new String(answer, SKU_OFFSET, answer.length - SKU_OFFSET, UTF_8)),
                answer[2] != NONE);
        if (inDoubt && !isFinal(outcome)) {
            throw new OutcomeUnknownException(
                    "A call was sent again after a lost connection and refused (" + outcome.status()
                            + "), but its first copy may still arrive and succeed. " + advice(),
                    null);
        }
        return outcome;
    }

    /** Returns whether a late copy of this request is sure to change nothing. */
    private static boolean isFinal(Outcome outcome) {
        return outcome.accepted()
                || outcome.status() == Status.ID_REUSED
                || outcome.state().filter(state -> state != OrderState.HELD).isPresent();
    }

    private String advice() {
        return "The outcome of " + message.verb() + " '" + message.id() + "' in sale '" + sale.name()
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
            default -> throw new AssertionError("orders.lua has no status '" + letter + "'.");
        };
    }
}
