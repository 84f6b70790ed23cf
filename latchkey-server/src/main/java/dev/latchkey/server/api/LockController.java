package dev.latchkey.server.api;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;
import static org.springframework.http.MediaType.APPLICATION_PROBLEM_JSON_VALUE;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.latchkey.Latchkey;
import dev.latchkey.lock.DetachedLease;
import dev.latchkey.lock.LockTimeoutException;
import dev.latchkey.server.http.LongPoll;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Problem;
import dev.latchkey.server.http.Problem.Code;
import dev.latchkey.server.http.Role;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Taking, renewing and freeing a lock, each step on any instance. */
@RestController
@Tag(name = "Locks", description = "Make up a new leaseId for each lease, such as a random UUID, and keep it secret.")
@RequestMapping(path = "/v1/locks/{name}/leases/{leaseId}", produces = APPLICATION_JSON_VALUE)
final class LockController {
    private static final long MAX_LEASE_SECONDS = 2_592_000;

    private final Latchkey latchkey;

    LockController(Latchkey latchkey) {
        this.latchkey = latchkey;
    }

    record NewLease(
            @Schema(minimum = "1", maximum = "" + MAX_LEASE_SECONDS, example = "30")
            long leaseSeconds,

            @Schema(minimum = "0", maximum = "" + LongPoll.MAX_SECONDS, description = "Without it, there is one try.")
            @JsonSetter(nulls = Nulls.SET)
            @Nullable
            Long waitSeconds) {}

    record LeaseView(
            @Schema(description = "The fencing token: above that of every earlier holder, and below 2^53.")
            long token,

            @Schema(description = "For how long the lease is valid, from when this answer left.")
            long validMillis,

            @Schema(description = "How long the call took. Add both times to when you sent it, for a safe deadline.")
            long waitedMillis) {
        /** The wait is measured first, so that a stall here can only make the sum of the two smaller. */
        static LeaseView of(DetachedLease.Grant grant, long startNanos) {
            long waitedMillis = NANOSECONDS.toMillis(System.nanoTime() - startNanos);
            return new LeaseView(grant.token(), grant.timeLeft().toMillis(), waitedMillis);
        }
    }

    @Operation(summary = "Takes a lock, waiting in its queue if need be. A repeat gives the same grant.")
    @ApiResponse(responseCode = "200", description = "The lease holds the lock.", useReturnTypeSchema = true)
    @ApiResponse(
            responseCode = "409",
            description = "LOCK_HELD, or LEASE_LOST if this id's lease is over.",
            content = @Content(mediaType = APPLICATION_PROBLEM_JSON_VALUE, schema = @Schema(ref = "Problem")))
    @OpenTo(Role.SHOP)
    @LongPoll(LongPoll.Kind.LOCK)
    @PutMapping(consumes = APPLICATION_JSON_VALUE)
    CompletableFuture<LeaseView> acquireLease(
            @PathVariable String name, @PathVariable String leaseId, @RequestBody NewLease body) {
        long start = System.nanoTime();
        Duration length = seconds("leaseSeconds", body.leaseSeconds(), 1, MAX_LEASE_SECONDS);
        Duration wait =
                seconds("waitSeconds", Objects.requireNonNullElse(body.waitSeconds(), 0L), 0, LongPoll.MAX_SECONDS);
        DetachedLease lease = latchkey.detachedLease(name, leaseId);
        // A first try needs no waiter's permit, so a free lock is granted however many wait for others.
        Optional<DetachedLease.Grant> atOnce = lease.tryAcquire(length);
        if (atOnce.isPresent() || wait.isZero()) {
            return CompletableFuture.completedFuture(LeaseView.of(atOnce.orElseThrow(() -> held(name)), start));
        }
        CompletableFuture<DetachedLease.Grant> waiting =
                lease.acquireAsync(length, wait.minusNanos(System.nanoTime() - start));
        CompletableFuture<LeaseView> answer = waiting.exceptionallyCompose(failure ->
                        CompletableFuture.failedFuture(failure instanceof LockTimeoutException ? held(name) : failure))
                .thenApply(grant -> LeaseView.of(grant, start));
        var unused = answer.whenComplete((view, failure) -> waiting.cancel(false));
        return answer;
    }

    @Operation(summary = "Makes a lease last its leaseSeconds from now. It never takes the lock again.")
    @ApiResponse(responseCode = "200", description = "The lease still holds the lock.", useReturnTypeSchema = true)
    @ApiResponse(
            responseCode = "409",
            description = "LEASE_LOST: stop the work that the lock guarded.",
            content = @Content(mediaType = APPLICATION_PROBLEM_JSON_VALUE, schema = @Schema(ref = "Problem")))
    @OpenTo(Role.SHOP)
    @PostMapping("/renew")
    LeaseView renewLease(@PathVariable String name, @PathVariable String leaseId) {
        long start = System.nanoTime();
        return LeaseView.of(latchkey.detachedLease(name, leaseId).renew(), start);
    }

    @Operation(summary = "Frees the lock if this lease holds it, and ends any wait with this id.")
    @OpenTo(Role.SHOP)
    @DeleteMapping
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void releaseLease(@PathVariable String name, @PathVariable String leaseId) {
        latchkey.detachedLease(name, leaseId).release();
    }

    /** The holder is not named: under an empty key prefix, that would show the value of any key. */
    private static Problem.Raised held(String name) {
        return Code.LOCK_HELD
                .because("Another holds lock '" + name + "', or is ahead in its queue. Try again, with waitSeconds.")
                .raise();
    }

    private static Duration seconds(String field, long value, long min, long max) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(
                    "'" + field + "' must be from " + min + " to " + max + ", not " + value + ".");
        }
        return Duration.ofSeconds(value);
    }
}
