package dev.latchkey.server.api;

import dev.latchkey.stock.Page;
import java.util.function.Function;

/** The size of a page. It is below the engine's limit, since many callers may each be building one. */
final class Paging {
    static final String DEFAULT_LIMIT = "100";
    private static final int MAX_LIMIT = 1_000;

    private Paging() {}

    static int checked(int limit) {
        if (limit < 1 || limit > MAX_LIMIT) {
            throw new IllegalArgumentException("'limit' must be from 1 to 1,000, but is " + limit + ".");
        }
        return limit;
    }

    static <T, V> Page<V> map(Page<T> page, Function<T, V> view) {
        return new Page<>(page.items().stream().map(view).toList(), page.next());
    }
}
