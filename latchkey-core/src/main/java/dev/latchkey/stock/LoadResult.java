package dev.latchkey.stock;

import java.util.Map;
import java.util.Set;

/**
 * What a load did with each SKU.
 *
 * @param added the SKUs that were new
 * @param unchanged the SKUs that already had the given total. After a lost reply, these include some that this load added
 * @param differing the SKUs that already had another total, with that total. They were left as they are
 */
public record LoadResult(Set<String> added, Set<String> unchanged, Map<String, Long> differing) {}
