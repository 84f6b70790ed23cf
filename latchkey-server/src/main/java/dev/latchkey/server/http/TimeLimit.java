package dev.latchkey.server.http;

import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.util.Optional;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.method.HandlerMethod;

/** A request's time limit, as a call sees it. */
public final class TimeLimit {
    static final String CONNECTION = ClientConnection.class.getName();

    private static final Duration LONG_RUNNING_EXTRA = Duration.ofMinutes(10);

    private TimeLimit() {}

    /** Returns the time that is left for the request that this thread is answering, if it is answering one. */
    public static Optional<Duration> left() {
        return Optional.ofNullable(RequestContextHolder.getRequestAttributes())
                .map(request -> (ClientConnection) request.getAttribute(CONNECTION, RequestAttributes.SCOPE_REQUEST))
                .map(ClientConnection::timeLeft);
    }

    static void extendFor(HandlerMethod call, HttpServletRequest request) {
        ClientConnection connection = (ClientConnection) request.getAttribute(CONNECTION);
        if (call.hasMethodAnnotation(LongRunning.class)) {
            connection.extend(LONG_RUNNING_EXTRA);
        } else if (call.hasMethodAnnotation(LongPoll.class)) {
            connection.extend(Duration.ofSeconds(LongPoll.MAX_SECONDS));
        }
    }
}
