package dev.latchkey.spring;

import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a variable at one place in a {@link MethodBody}.
 *
 * @param objects the objects of interest that it is on some path to that place
 * @param spelling its {@link Spelling}, if that is the same on every path
 */
record Value(Set<String> objects, @Nullable String spelling) {
    static final Value UNKNOWN = new Value(Set.of(), null);

    static Value object(String name) {
        return new Value(Set.of(name), null);
    }

    static Value spelled(@Nullable String spelling) {
        return new Value(Set.of(), spelling);
    }

    /** Returns any one element of this array, collection, iterator or stream. */
    Value element() {
        return spelled(spelling == null ? null : Spelling.element(spelling));
    }

    /** Returns any one key of this map. */
    Value key() {
        return spelled(spelling == null ? null : Spelling.member(Spelling.element(spelling), "key"));
    }

    Value or(Value other) {
        if (equals(other)) {
            return this;
        }
        Set<String> either = new HashSet<>(objects);
        either.addAll(other.objects);
        return new Value(either, Objects.equals(spelling, other.spelling) ? spelling : null);
    }
}
