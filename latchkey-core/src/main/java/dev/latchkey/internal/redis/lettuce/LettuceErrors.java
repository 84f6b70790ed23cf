package dev.latchkey.internal.redis.lettuce;

import dev.latchkey.internal.redis.ErrorTranslator;
import dev.latchkey.internal.redis.UnusableServerException;
import dev.latchkey.internal.redis.connection.Causes;
import dev.latchkey.internal.redis.connection.ErrorReply;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** Turns Lettuce's exceptions into those that {@link ErrorReply} and {@link ErrorTranslator} understand. */
final class LettuceErrors {
    private LettuceErrors() {}

    /** Starts a command or a dial. Whatever Lettuce throws, now or later, comes translated through the future. */
    static <T> CompletableFuture<T> translated(Supplier<? extends CompletionStage<T>> action) {
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            forward(action.get(), result);
        } catch (RuntimeException e) {
            result.completeExceptionally(translate(e));
        }
        return result;
    }

    /** Completes the result as Lettuce's future completes. */
    static <T> void forward(CompletionStage<T> lettuces, CompletableFuture<T> result) {
        lettuces.whenComplete((value, error) -> {
            if (error == null) {
                result.complete(value);
            } else {
                result.completeExceptionally(translate(error));
            }
        });
    }

    static Throwable translate(Throwable error) {
        Optional<RedisCommandExecutionException> reply = Causes.find(error, RedisCommandExecutionException.class);
        if (reply.isPresent()) {
            return new ErrorReply(Objects.toString(reply.get().getMessage()).strip()).toException();
        } else if (Causes.anySays(error, IllegalStateException.class, "RedisURI is not available")) {
            return UnusableServerException.beforeConnecting("the Lettuce client has no URL, so create it with one.");
        } else if (Causes.find(error, RedisCommandTimeoutException.class).isPresent()) {
            return new TimeoutException().initCause(error);
        }
        return error;
    }

    /** Returns whether a dial's failure says only that the connection closed, in either of Lettuce's two ways. */
    static boolean isUnexplained(Throwable error) {
        return Causes.anySays(error, IllegalStateException.class, "RedisHandshakeHandler not registered")
                || Causes.anySays(error, RedisConnectionException.class, "Connection closed prematurely");
    }
}
