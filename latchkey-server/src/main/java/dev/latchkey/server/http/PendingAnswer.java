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
 * that ran the call uses it, except for {@link #cancel} and {@link #isKnown}.
 */
final class PendingAnswer {
    private static final String ATTRIBUTE = PendingAnswer.class.getName();

    /** A value or a problem. */
    interface Answer {
        void send(HttpServletRequest request, HttpServletResponse response) throws IOException;
    }

    private final CompletableFuture<?> result;
    private CompletableFuture<Answer> answer;
    private boolean longPoll;
    private volatile @Nullable Problem whyCancelled;

    private PendingAnswer(CompletableFuture<?> result, CompletableFuture<Answer> answer) {
        this.result = result;
        this.answer = answer;
    }

    /** Takes the call's own future, and the answer that follows from it, which must not fail. */
    static void attach(HttpServletRequest request, CompletableFuture<?> result, CompletableFuture<Answer> answer) {
        request.setAttribute(ATTRIBUTE, new PendingAnswer(result, answer));
    }

    static @Nullable PendingAnswer of(HttpServletRequest request) {
        return (PendingAnswer) request.getAttribute(ATTRIBUTE);
    }

    /** Runs this as soon as the answer is known, whatever has become of the connection, and before it is sent. */
    void beforeSending(Runnable action) {
        answer = answer.whenComplete((known, failure) -> action.run());
    }

    void markAsLongPoll() {
        longPoll = true;
    }

    boolean isLongPoll() {
        return longPoll;
    }

    boolean isKnown() {
        return result.isDone();
    }

    /** Cancels the call's future and answers with this problem, unless the call has its result already. */
    void cancel(Problem why) {
        whyCancelled = why;
        result.cancel(false);
    }

    void sendWith(Consumer<Answer> sender, Executor executor) {
        var unused = answer.thenAcceptAsync(known -> sender.accept(unlessCancelled(known)), executor);
    }

    private Answer unlessCancelled(Answer known) {
        Problem why = whyCancelled;
        return why != null && result.isCancelled() ? (request, response) -> why.send(response) : known;
    }
}
