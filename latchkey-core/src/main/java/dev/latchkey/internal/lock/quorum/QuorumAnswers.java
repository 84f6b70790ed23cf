package dev.latchkey.internal.lock.quorum;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** Collects one answer from each server of a quorum, and ends as soon as those so far settle the question. */
final class QuorumAnswers<T> {
    private final CompletableFuture<List<T>> result = new CompletableFuture<>();
    private final int servers;
    private final Predicate<List<T>> settles;
    private final List<T> answers = new ArrayList<>();

    QuorumAnswers(int servers, Predicate<List<T>> settles) {
        this.servers = servers;
        this.settles = settles;
    }

    /** Completes with the answers so far, once they settle the question or every server has answered. */
    CompletableFuture<List<T>> settled() {
        return result;
    }

    void add(T answer) {
        List<T> soFar;
        synchronized (this) {
            answers.add(answer);
            soFar = List.copyOf(answers);
        }
        if (soFar.size() == servers || settles.test(soFar)) {
            result.complete(soFar);
        }
    }
}
