package dev.latchkey.server.http;

import static java.util.stream.Collectors.joining;

import dev.latchkey.server.http.Problem.Code;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;

/**
 * Admits a call if its caller has the role, it has no unknown input, and a permit is free.
 *
 * <p>The role needed comes from the handler that Spring has chosen, never from the text of the path, so no spelling of
 * a path gets round it. Each role has a semaphore of its own, and order calls have the places of the {@link
 * Backlog}: in a rush of orders, a shop can still read levels, an operator can still pause the sale, and a load balancer
 * still gets its health check. A call holds its permit only while it runs or its answer is pending; see {@link
 * BufferedExchange}. One that gets none is refused at once, since an order has had its wait by now. A {@link LongPoll}
 * waits among the {@link LongPolls} instead.
 */
final class AdmissionInterceptor implements HandlerInterceptor {
    private static final int OTHER_PERMITS = 32;
    private static final String RELEASE = AdmissionInterceptor.class.getName();

    /** The roles for the routes of the actuator and springdoc, which cannot carry {@link OpenTo}. */
    private static final Map<String, List<Role>> LIBRARY_CALLS = Map.of(
            "/actuator/health", List.of(Role.ANYONE),
            "/actuator/health/**", List.of(Role.ANYONE),
            "/actuator/prometheus", List.of(Role.SHOP, Role.READER),
            "/v1/openapi.json", List.of(Role.ANYONE));

    private static final Problem NO_TOKEN =
            Code.TOKEN_REQUIRED.because("Send one of this service's tokens, as 'Authorization: Bearer TOKEN'.");
    private static final Problem FULL =
            Code.OVERLOADED.because("The service has too many calls in flight. Nothing was done; try again later.");

    private final Tokens tokens;
    private final Workers workers;
    private final LongPolls longPolls;
    private final Map<Role, Semaphore> permits;

    AdmissionInterceptor(Tokens tokens, int maxCalls, Workers workers, LongPolls longPolls) {
        this.tokens = tokens;
        this.workers = workers;
        this.longPolls = longPolls;
        this.permits = Map.of(
                Role.ANYONE, new Semaphore(OTHER_PERMITS),
                Role.READER, new Semaphore(maxCalls),
                Role.SHOP, new Semaphore(maxCalls),
                Role.ADMIN, new Semaphore(OTHER_PERMITS));
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException {
        OpenTo open = handler instanceof HandlerMethod method ? method.getMethodAnnotation(OpenTo.class) : null;
        String pattern = String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE));
        List<Role> allowed =
                open != null ? List.of(open.value()) : LIBRARY_CALLS.getOrDefault(pattern, List.of(Role.ADMIN));
        Role caller = tokens.roleOf(request.getHeader(HttpHeaders.AUTHORIZATION));
        if (allowed.stream().noneMatch(caller::mayActAs)) {
            (caller == Role.ANYONE ? NO_TOKEN : wrongToken(caller, allowed)).send(response);
            return false;
        }
        request.setAttribute(Role.ATTRIBUTE, caller);
        UnknownInputCheck.require(request, handler, pattern);
        Role needed = allowed.contains(caller) ? caller : allowed.get(0);
        // The metrics take an operator's permit, so that they can be scraped while the shops' permits are all in use.
        Role pool = open == null && needed != Role.ANYONE ? Role.ADMIN : needed;
        Runnable release = admit(pool, blocks(handler));
        if (release == null) {
            FULL.send(response);
            return false;
        }
        request.setAttribute(RELEASE, release);
        if (handler instanceof HandlerMethod method) {
            TimeLimit.extendFor(method, request);
        }
        if (blocks(handler)) {
            workers.beginBlocking();
        }
        return true;
    }

    private static Problem wrongToken(Role caller, List<Role> allowed) {
        String kinds = Stream.concat(allowed.stream(), Stream.of(Role.ADMIN))
                .distinct()
                .map(TokenSource::kindOf)
                .collect(joining(" or "));
        return Code.ADMIN_ONLY.because(
                "This call needs the " + kinds + " token, not the " + TokenSource.kindOf(caller) + " token.");
    }

    /** Returns what gives the permit back, or null if none is free. */
    private @Nullable Runnable admit(Role pool, boolean blocks) {
        if (pool == Role.SHOP && !blocks) {
            return workers.takePlace() ? workers::freePlace : null;
        }
        Semaphore permit = Objects.requireNonNull(permits.get(pool));
        return permit.tryAcquire() ? permit::release : null;
    }

    private static boolean blocks(Object handler) {
        return !(handler instanceof HandlerMethod method
                && method.getMethod().getReturnType() == CompletableFuture.class
                && !method.hasMethodAnnotation(LongPoll.class));
    }

    @Override
    public void afterCompletion(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable Exception failure) {
        if (blocks(handler)) {
            workers.endBlocking();
        }
        Runnable release = (Runnable) request.getAttribute(RELEASE);
        PendingAnswer pending = PendingAnswer.of(request);
        LongPoll longPoll = handler instanceof HandlerMethod method ? method.getMethodAnnotation(LongPoll.class) : null;
        if (pending == null) {
            release.run();
        } else if (longPoll != null) {
            release.run();
            longPolls.admit(longPoll.value(), pending);
        } else {
            pending.beforeSending(release);
        }
    }
}
