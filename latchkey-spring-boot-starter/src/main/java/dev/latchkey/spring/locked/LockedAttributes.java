package dev.latchkey.spring.locked;

import java.util.List;

/**
 * What one {@code @Locked} says, before its placeholders are resolved.
 *
 * @param skips whether a busy lock ends the call without an exception
 */
public record LockedAttributes(
        List<String> expressions, String waitFor, String fixedLease, boolean skips, boolean allowsOlderSnapshot) {}
