package dev.latchkey.server.cli;

import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.StockLevel;
import java.util.Collections;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.BiFunction;

/** A sale's whole listing, read a page at a time. */
public final class PageIterator<T> implements Iterator<T> {
    private static final int PAGE = 5_000;

    private final BiFunction<String, Integer, Page<T>> listing;
    private final Progress progress;
    private Iterator<T> items = Collections.emptyIterator();
    private Optional<String> cursor = Optional.of(Page.FIRST);

    /** Takes a listing such as {@code sale::orders}, and counts its items as progress. */
    public PageIterator(BiFunction<String, Integer, Page<T>> listing, Progress progress) {
        this.listing = listing;
        this.progress = progress;
    }

    /** Goes through a sale's levels, and waits for any number of expired holds on the way. */
    public static PageIterator<StockLevel> levels(Sale sale, Progress progress) {
        return new PageIterator<>((cursor, limit) -> sale.scanLevels(cursor), progress);
    }

    @Override
    public boolean hasNext() {
        while (!items.hasNext() && cursor.isPresent()) {
            Page<T> page = listing.apply(cursor.get(), PAGE);
            items = page.items().iterator();
            cursor = page.next();
            progress.advance(page.items().size());
        }
        return items.hasNext();
    }

    @Override
    public T next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        return items.next();
    }
}
