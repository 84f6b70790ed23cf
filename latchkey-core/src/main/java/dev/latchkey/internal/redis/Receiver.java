package dev.latchkey.internal.redis;

import java.util.function.Consumer;

/** Takes the end of a call: exactly one of the two methods runs, on any thread, and must not block. */
public interface Receiver {
    /** Reads this receiver's part of the reply. */
    void replied(Reply reply);

    /** Learns that no reply will come. */
    void failed(Failure failure);

    /** Returns a receiver made of two functions. */
    static Receiver of(Consumer<Reply> onReply, Consumer<Failure> onFailure) {
        return new Receiver() {
            @Override
            public void replied(Reply reply) {
                onReply.accept(reply);
            }

            @Override
            public void failed(Failure failure) {
                onFailure.accept(failure);
            }
        };
    }
}
