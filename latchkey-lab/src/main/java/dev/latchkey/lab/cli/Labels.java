package dev.latchkey.lab.cli;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** How constants are spelled in flags and in output: {@code LATE_UNLOCK} is {@code late-unlock}. */
public final class Labels {
    private static final String ALL = "all";

    private Labels() {}

    /** Returns the spelling of a constant. */
    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Returns the constants that a flag's values name, in their declared order. */
    public static <E extends Enum<E>> Set<E> parse(String flag, Class<E> type, List<String> labels) {
        Set<E> all = EnumSet.allOf(type);
        Set<E> chosen = EnumSet.noneOf(type);
        for (String label : labels) {
            List<E> named = all.stream()
                    .filter(each -> label.equals(ALL) || label.equals(of(each)))
                    .toList();
            if (named.isEmpty()) {
                throw new IllegalArgumentException(
                        "%s has no choice '%s'. Use 'all' or any of %s.".formatted(flag, label, all));
            }
            chosen.addAll(named);
        }
        if (chosen.isEmpty()) {
            throw new IllegalArgumentException("%s names nothing. Use 'all' or any of %s.".formatted(flag, all));
        }
        return chosen;
    }
}
