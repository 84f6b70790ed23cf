package dev.latchkey.internal.lock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Lane;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells locks from other data where they have no key prefix, through {@code recognise.lua}. */
final class BareKeys {
    private static final Script RECOGNISE = Script.beside(BareKeys.class, "recognise.lua");
    private static final Pattern QUEUE =
            Pattern.compile(Pattern.quote(Keys.NAMESPACE) + "\\{...}:queue:(.*)", Pattern.DOTALL);
    private static final Pattern KEY_DENIED = Pattern.compile("NOPERM [^)]*permissions to access");

    private BareKeys() {}

    /** Returns the locks that Latchkey or Redisson wrote among these keys, and those whose queue is among them. */
    static List<String> locksAmong(List<String> keys, ScriptRunner runner) {
        Batcher<Lane> calls = new Batcher<>(runner, lane -> new Call(RECOGNISE, lane.slot()), LockCalls.MAX_BATCH);
        List<String> locks = new ArrayList<>();
        List<Question> questions = new ArrayList<>();
        for (String key : keys) {
            Matcher queue = QUEUE.matcher(key);
            if (queue.matches()) {
                locks.add(queue.group(1));
            } else if (!key.startsWith(Keys.NAMESPACE)) {
                FenceKeys stored = FenceKeys.of(key);
                Question question =
                        new Question(key, runner.laneOf(stored.slot(), stored.value()), new CompletableFuture<>());
                questions.add(question);
                calls.add(question.lane, question);
            }
        }
        questions.forEach(question -> calls.flush(question.lane));
        questions.stream().filter(Question::isLock).forEach(question -> locks.add(question.key));
        return locks;
    }

    private record Question(String key, Lane lane, CompletableFuture<BooleanSupplier> answer)
            implements Batcher.Request {
        @Override
        public void writeTo(Call call) {
            call.key(key.getBytes(UTF_8));
        }

        @Override
        public void replied(Reply reply) {
            boolean isLock = reply.nextFlag();
            answer.complete(() -> isLock);
        }

        /** {@code SCAN} also names the keys that the user's ACL puts out of reach, and those are not this user's locks. */
        @Override
        public void failed(Failure failure) {
            answer.complete(() -> {
                if (KEY_DENIED.matcher(failure.message()).find()) {
                    return false;
                }
                throw failure.toException();
            });
        }

        boolean isLock() {
            return answer.join().getAsBoolean();
        }
    }
}
