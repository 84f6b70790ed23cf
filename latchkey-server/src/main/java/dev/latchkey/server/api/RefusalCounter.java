package dev.latchkey.server.api;

import dev.latchkey.server.http.Problem;
import dev.latchkey.server.http.Problem.Code;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Outcome.Status;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/**
 * Counts the engine's refusals for the console, and turns each into a problem. Only a sale that exists can refuse, so
 * callers cannot make the counts grow by inventing names. Thread-safe.
 */
public final class RefusalCounter {
    private final Map<String, Map<Status, LongAdder>> refusals = new ConcurrentHashMap<>();

    /** Returns how often this instance has refused calls on a sale, by reason. */
    public Map<Status, Long> countsOf(String sale) {
        Map<Status, Long> counts = new EnumMap<>(Status.class);
        refusals.getOrDefault(sale, Map.of()).forEach((status, count) -> counts.put(status, count.sum()));
        return counts;
    }

    /** Returns an accepted outcome. Counts any other, and throws it as a problem. */
    Outcome requireAccepted(String sale, Outcome outcome) {
        if (outcome.accepted()) {
            return outcome;
        }
        throw refuse(sale, outcome);
    }

    /** Does the same for a future. */
    CompletableFuture<Outcome> requireAccepted(String sale, CompletableFuture<Outcome> call) {
        // Not thenApply, which would wrap each refusal in an exception with a stack trace.
        CompletableFuture<Outcome> accepted = new CompletableFuture<>();
        var unused = call.whenComplete((outcome, failure) -> {
            if (failure == null && outcome.accepted()) {
                accepted.complete(outcome);
            } else {
                accepted.completeExceptionally(failure == null ? refuse(sale, outcome) : failure);
            }
        });
        return accepted;
    }

    private Problem.Raised refuse(String sale, Outcome outcome) {
        refusals.computeIfAbsent(sale, name -> new ConcurrentHashMap<>())
                .computeIfAbsent(outcome.status(), status -> new LongAdder())
                .increment();
        return Code.valueOf(outcome.status().name())
                .because(explain(outcome.status()), outcome)
                .raise();
    }

    void forget(String sale) {
        refusals.remove(sale);
    }

    private static String explain(Status status) {
        return switch (status) {
            case ID_REUSED ->
                "This id or revision was used with other contents. Give each order, amendment, refund and adjustment"
                        + " its own.";
            case EXPIRED ->
                "The hold ran out and its units went back. Cancel the order, so that no late call can still"
                        + " sell it, and then refund any payment, once.";
            case WRONG_STATE -> "The order's state does not allow this.";
            case UNKNOWN_ORDER -> "The sale has no order of this id, or no longer keeps it.";
            case NOT_OPEN -> "The sale is paused, has ended, or is outside its hours.";
            case UNKNOWN_SKU -> "The sale does not have this SKU. Check its spelling, or load it.";
            case SOLD_OUT -> "Too few units of this SKU are available.";
            case BUYER_LIMIT -> "The buyer would have more of this SKU than the sale or a limit group allows.";
            case TOTAL_LIMIT -> "The SKU's total would pass 1,000,000,000,000.";
            case REFUND_LIMIT -> "The order has fewer units of this SKU left than the refund names.";
            case ACCEPTED -> throw new AssertionError(status);
        };
    }
}
