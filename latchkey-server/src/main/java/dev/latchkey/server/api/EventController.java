package dev.latchkey.server.api;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.latchkey.Latchkey;
import dev.latchkey.server.http.LongPoll;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Problem.Code;
import dev.latchkey.server.http.Role;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Following a sale's events, and recording how far a reader has come. */
@RestController
@Tag(name = "History")
@RequestMapping(path = "/v1/sales/{sale}", produces = APPLICATION_JSON_VALUE)
final class EventController {
    private final Latchkey latchkey;

    /** Marks a call that may answer 410, for the OpenAPI description. */
    @Target(ElementType.METHOD)
    @Retention(RetentionPolicy.RUNTIME)
    @interface ChecksCursor {}

    EventController(Latchkey latchkey) {
        this.latchkey = latchkey;
    }

    @Operation(summary = "Lists events, oldest first, or waits for the next ones.")
    @OpenTo(Role.READER)
    @LongPoll(LongPoll.Kind.EVENTS)
    @ChecksCursor
    @GetMapping("/events")
    CompletableFuture<Page<EventView>> listEvents(
            @PathVariable String sale,
            @Parameter(description = "The id of the last event that you have, or empty. That event is left out.")
                    @RequestParam(required = false)
                    @Nullable
                    String after,
            @Parameter(description = "0 to 60: how long to wait if there is no event yet. Not with cursor.")
                    @RequestParam(defaultValue = "0")
                    int waitSeconds,
            @Parameter(description = "In place of after: a page's next, or an event's id. That event is included.")
                    @RequestParam(required = false)
                    @Nullable
                    String cursor,
            @RequestParam(defaultValue = Paging.DEFAULT_LIMIT) int limit) {
        int size = Paging.checked(limit);
        if (waitSeconds < 0 || waitSeconds > LongPoll.MAX_SECONDS) {
            throw new IllegalArgumentException("'waitSeconds' must be from 0 to 60, but is " + waitSeconds + ".");
        } else if (cursor != null && (after != null || waitSeconds > 0)) {
            throw new IllegalArgumentException(
                    "'cursor' includes its own event, so it goes with neither 'after' nor 'waitSeconds'. Use 'after'.");
        }
        Sale target = latchkey.sale(sale);
        String start = Objects.requireNonNullElse(after != null ? after : cursor, Page.FIRST);
        Page<SaleEvent> page =
                after != null || waitSeconds > 0 ? target.eventsAfter(start, size) : target.events(start, size);
        if (waitSeconds == 0 || !page.items().isEmpty()) {
            return CompletableFuture.completedFuture(Paging.map(page, EventView::of));
        }
        CompletableFuture<Page<SaleEvent>> wait = target.eventsAfterAsync(start, size, Duration.ofSeconds(waitSeconds));
        CompletableFuture<Page<EventView>> answer = wait.thenApply(later -> Paging.map(later, EventView::of));
        var unused = answer.whenComplete((known, failure) -> wait.cancel(false));
        return answer;
    }

    @Operation(summary = "Reads how far a reader of the events has come.")
    @OpenTo(Role.READER)
    @GetMapping("/groups/{group}")
    Requests.Progress getGroup(@PathVariable String sale, @PathVariable String group) {
        return latchkey.sale(sale)
                .groupPosition(group)
                .map(Requests.Progress::new)
                .orElseThrow(() -> Code.NO_SUCH_GROUP
                        .because("The sale has no group of this name. It was never made, was removed, or was lost"
                                + " with the events. Make it with the admin token: PUT {\"handled\": \"\"} here.")
                        .raise());
    }

    @Operation(
            summary = "Records how far a reader of the events has come. Neither a purge nor the retention passes it.",
            description = "The read token only moves a group forward, and only one that the admin token has made.")
    @OpenTo(Role.READER)
    @ChecksCursor
    @PutMapping(path = "/groups/{group}", consumes = APPLICATION_JSON_VALUE)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void markHandled(
            @PathVariable String sale,
            @PathVariable String group,
            @RequestBody Requests.Progress body,
            @RequestAttribute(Role.ATTRIBUTE) Role caller) {
        if (caller == Role.ADMIN) {
            latchkey.sale(sale).markHandled(group, body.handled());
        } else if (!latchkey.sale(sale).advanceGroup(group, body.handled())) {
            throw Code.ADMIN_ONLY
                    .because("The read token moves only a group that the admin token has made with this call, since a"
                            + " group holds back the retention and a purge. It never moves a consumer's or a ledger's.")
                    .raise();
        }
    }

    @Operation(summary = "Forgets a reader of the events.")
    @DeleteMapping("/groups/{group}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void removeGroup(@PathVariable String sale, @PathVariable String group) {
        latchkey.sale(sale).removeGroup(group);
    }
}
