package dev.latchkey.internal.lock;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** Collects one answer from each server of a quorum, and ends as soon as those so far settle the question. */
final class Poll<T> {
    final CompletableFuture<List<T>> result = new CompletableFuture<>();

    private final int servers;
    private final Predicate<List<T>> settled;
    private final List<T> answers = new ArrayList<>();

    Poll(int servers, Predicate<List<T>> settled) {
        this.servers = servers;
        this.settled = settled;
    }

    void add(T answer) {
        List<T> soFar;
        synchronized (this) {
            answers.add(answer);
            soFar = List.copyOf(answers);
        }
        if (soFar.size() == servers || settled.test(soFar)) {
            result.complete(soFar);
        }
    }
}
