package dev.latchkey.server.http;

import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.util.Optional;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** A request's time limit, as a call sees it. */
public final class TimeLimit {
    static final String CONNECTION = Connection.class.getName();

    private static final Duration LENGTHY = Duration.ofMinutes(10);

    private TimeLimit() {}

    /** Returns the time that is left for the request that this thread is answering, if it is answering one. */
    public static Optional<Duration> left() {
        return Optional.ofNullable(RequestContextHolder.getRequestAttributes())
                .map(request -> (Connection) request.getAttribute(CONNECTION, RequestAttributes.SCOPE_REQUEST))
                .map(Connection::timeLeft);
    }

    static void lengthen(HttpServletRequest request) {
        ((Connection) request.getAttribute(CONNECTION)).extend(LENGTHY);
    }
}
