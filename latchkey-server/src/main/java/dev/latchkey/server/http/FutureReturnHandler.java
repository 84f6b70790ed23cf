package dev.latchkey.server.http;

import dev.latchkey.server.http.PendingAnswer.Answer;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.MediaType;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.AsyncHandlerMethodReturnValueHandler;
import org.springframework.web.method.support.ModelAndViewContainer;

/**
 * Lets a call wait without a thread: it returns a {@link CompletableFuture} of a record, which is sent as JSON, or as a
 * problem if it fails. Such a call must not block unless it is a {@link LongPoll}, and its future must complete, since the
 * call keeps its permit until then. Spring's own support for futures would run the filters and find the handler a second time.
 */
final class FutureReturnHandler implements AsyncHandlerMethodReturnValueHandler {
    @Override
    public boolean supportsReturnType(MethodParameter type) {
        return type.getParameterType() == CompletableFuture.class;
    }

    @Override
    public boolean isAsyncReturnValue(@Nullable Object value, MethodParameter type) {
        return value instanceof CompletableFuture;
    }

    @Override
    public void handleReturnValue(
            @Nullable Object value, MethodParameter type, ModelAndViewContainer view, NativeWebRequest web)
            throws IOException {
        view.setRequestHandled(true);
        HttpServletRequest request = Objects.requireNonNull(web.getNativeRequest(HttpServletRequest.class));
        CompletableFuture<?> result = (CompletableFuture<?>) Objects.requireNonNull(value);
        CompletableFuture<Answer> answer = result.handle(FutureReturnHandler::answerOf);
        if (answer.isDone()) {
            answer.join().send(request, Objects.requireNonNull(web.getNativeResponse(HttpServletResponse.class)));
        } else {
            PendingAnswer.attach(request, result, answer);
        }
    }

    private static Answer answerOf(@Nullable Object value, @Nullable Throwable failure) {
        return (request, response) -> {
            if (failure != null) {
                ProblemAdvice.send(causeOf(failure), request, response);
                return;
            }
            try {
                byte[] body = StrictJson.MAPPER.writeValueAsBytes(value);
                response.setContentType(MediaType.APPLICATION_JSON_VALUE);
                response.getOutputStream().write(body);
            } catch (RuntimeException e) {
                ProblemAdvice.send(e, request, response);
            }
        };
    }

    private static Exception causeOf(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        return cause instanceof Exception exception ? exception : new CompletionException(cause);
    }
}
