package dev.latchkey.internal.waiting;

import dev.latchkey.internal.lease.LeaseStore;
import dev.latchkey.internal.redis.Failure;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Where grants are asked for and kept.
 *
 * @param <K> the keys of one name
 */
public interface ClaimStore<K> extends LeaseStore<K> {
    /** Queues a claim for the next {@link #flush}. The answer comes with whether some copy of it went unanswered. */
    void claim(K keys, Claim claim, BiConsumer<Claim.Answer, Boolean> onAnswer, Consumer<Failure> onFailure);

    /** Returns why claims are not getting through, if that is known. */
    Optional<Failure> obstacle();
}
