package dev.latchkey.server.http;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The answer of a call that has returned a future. It is kept as an attribute of the request, where the {@link
 * AdmissionInterceptor} finds it to keep the call's permit, and the {@link BufferedExchange} to send it. Only the thread
 * that ran the call uses it.
 */
final class PendingAnswer {
    private static final String ATTRIBUTE = PendingAnswer.class.getName();

    /** A value or a problem. */
    interface Answer {
        void send(HttpServletRequest request, HttpServletResponse response) throws IOException;
    }

    private CompletableFuture<Answer> answer;

    private PendingAnswer(CompletableFuture<Answer> answer) {
        this.answer = answer;
    }

    /** The future must not fail. */
    static void attach(HttpServletRequest request, CompletableFuture<Answer> answer) {
        request.setAttribute(ATTRIBUTE, new PendingAnswer(answer));
    }

    static @Nullable PendingAnswer of(HttpServletRequest request) {
        return (PendingAnswer) request.getAttribute(ATTRIBUTE);
    }

    /** Runs this as soon as the answer is known, whatever has become of the connection, and before it is sent. */
    void beforeSending(Runnable action) {
        answer = answer.whenComplete((known, failure) -> action.run());
    }

    void sendWith(Consumer<Answer> sender, Executor executor) {
        var unused = answer.thenAcceptAsync(sender, executor);
    }
}
