package dev.latchkey.stock;

import java.util.List;
import java.util.Optional;

/**
 * One part of a listing.
 *
 * @param <T> what is listed
 * @param items as many as were asked for, or fewer on the last page
 * @param next the cursor of the following page; empty on the last
 */
public record Page<T>(List<T> items, Optional<String> next) {
    /** The cursor of a listing's first page. */
    public static final String FIRST = "";
}
