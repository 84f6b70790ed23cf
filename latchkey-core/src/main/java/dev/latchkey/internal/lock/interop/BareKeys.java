package dev.latchkey.internal.lock.interop;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.lease.OwnerIds;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Lane;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.redis.Slots;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;

/** Tells locks from other data where they have no key prefix, through {@code recognise-locks.lua}. */
public final class BareKeys {
    private static final Script RECOGNISE =
            Script.beside(BareKeys.class, "recognise-locks.lua").with("OWNER_START", OwnerIds.LUA_PATTERN);
    private static final int KEYS_PER_CALL = 128;

    /**
     * Redis gives the code {@code NOPERM} both for a denied key and for a denied command, and only the words tell them apart. A
     * denied command must not pass for "there are no locks".
     */
    private static final Pattern KEY_DENIED = Pattern.compile("NOPERM [^)]*permissions to access");

    private BareKeys() {}

    /** Returns the locks that Latchkey or Redisson wrote among these keys. */
    public static List<String> locksAmong(List<String> keys, ScriptRunner runner) {
        Batcher<Lane> calls = new Batcher<>(runner, lane -> new Call(RECOGNISE, lane.slot()), KEYS_PER_CALL);
        List<Question> questions = new ArrayList<>();
        for (String key : keys) {
            if (!key.startsWith(Keys.NAMESPACE)) {
                byte[] stored = key.getBytes(UTF_8);
                Question question =
                        new Question(key, runner.laneOf(Slots.of(stored), stored), new CompletableFuture<>());
                questions.add(question);
                calls.add(question.lane, question);
            }
        }
        questions.forEach(question -> calls.flush(question.lane));
        return questions.stream().filter(Question::isLock).map(Question::key).toList();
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
