package dev.latchkey.server.http;

import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Outcome;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;

/** The body of every error, as in RFC 9457. */
public record Problem(
        String type,
        String title,
        int status,

        @Schema(description = "For people; the wording may change.")
        String detail,

        @Schema(description = "For programs; it does not change.")
        Code code,

        @Schema(description = "The SKU that fell short, passed a limit or is unknown.")
        Optional<String> sku,

        @Schema(description = "The order's present state.") Optional<OrderState> state,

        @Schema(description = "Present if the order is held.")
        Optional<Instant> expiresAt) {

    private static final String RETRY_SECONDS = "1";

    /** What went wrong. The first ten are the engine's refusals, under the engine's names. */
    public enum Code {
        ID_REUSED(409),
        EXPIRED(409),
        WRONG_STATE(409),
        UNKNOWN_ORDER(409),
        NOT_OPEN(409),
        UNKNOWN_SKU(409),
        SOLD_OUT(409),
        BUYER_LIMIT(409),
        TOTAL_LIMIT(409),
        REFUND_LIMIT(409),
        SALE_CONFLICT(409),
        SALE_LOST(409),
        LOCK_HELD(409),
        LEASE_LOST(409),
        INVALID_REQUEST(400),
        TOKEN_REQUIRED(401),
        ADMIN_ONLY(403),
        FOREIGN_SITE(403),
        NO_SUCH_SALE(404),
        NO_SUCH_SKU(404),
        NO_SUCH_ORDER(404),
        NO_SUCH_GROUP(404),
        NO_LEDGER(404),
        NO_SUCH_PATH(404),
        METHOD_NOT_ALLOWED(405),
        NOT_ACCEPTABLE(406),
        CURSOR_GONE(410),
        BODY_TOO_LARGE(413),
        NOT_JSON(415),
        /**
         * Not 503, because Tomcat closes the connection after that, and every refused caller would have to reconnect.
         */
        OVERLOADED(429),
        INTERNAL_ERROR(500),
        REDIS_UNAVAILABLE(503),
        REDIS_REFUSED(503),
        SALE_SUSPENDED(503),
        LEDGER_UNAVAILABLE(503),
        STOPPING(503),
        OUTCOME_UNKNOWN(504);

        private final int status;
        private final String type;
        private final String title;

        Code(int status) {
            String lower = name().toLowerCase(Locale.ROOT);
            this.status = status;
            this.type = "urn:latchkey:problem:" + lower.replace('_', '-');
            this.title = name().charAt(0) + lower.substring(1).replace('_', ' ');
        }

        /** Returns a problem of this kind. */
        public Problem because(String detail) {
            return new Problem(type, title, status, detail, this, Optional.empty(), Optional.empty(), Optional.empty());
        }

        /** Returns a problem of this kind, with what a refusal says about the SKU and the order. */
        public Problem because(String detail, Outcome refusal) {
            return new Problem(type, title, status, detail, this, refusal.sku(), refusal.state(), refusal.expiresAt());
        }
    }

    /** Returns an exception that ends the call with this problem. */
    public Raised raise() {
        return new Raised(this);
    }

    void send(HttpServletResponse response) throws IOException {
        byte[] body = StrictJson.MAPPER.writeValueAsBytes(this);
        response.setStatus(status);
        switch (code) {
            case OVERLOADED, REDIS_UNAVAILABLE, LEDGER_UNAVAILABLE, STOPPING, OUTCOME_UNKNOWN ->
                response.setHeader(HttpHeaders.RETRY_AFTER, RETRY_SECONDS);
            case TOKEN_REQUIRED -> response.setHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
            default -> {}
        }
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }

    /** Ends a call with a problem. It has no stack trace, since in a rush most calls end this way. */
    public static final class Raised extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final transient Problem problem;

        private Raised(Problem problem) {
            super(problem.detail(), null, false, false);
            this.problem = problem;
        }

        Problem problem() {
            return problem;
        }
    }
}
