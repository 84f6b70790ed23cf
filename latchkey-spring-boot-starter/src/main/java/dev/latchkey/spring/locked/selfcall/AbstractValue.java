package dev.latchkey.spring.locked.selfcall;

import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a variable at one instruction of a {@link MethodBody}.
 *
 * @param objects the traced objects that it refers to on at least one path to that instruction
 * @param symbol its value as {@link Symbols} writes it, if that is the same on every path
 */
record AbstractValue(Set<String> objects, @Nullable String symbol) {
    static final AbstractValue UNKNOWN = new AbstractValue(Set.of(), null);

    static AbstractValue object(String name) {
        return new AbstractValue(Set.of(name), null);
    }

    static AbstractValue symbolic(@Nullable String symbol) {
        return new AbstractValue(Set.of(), symbol);
    }

    /** Returns any one element of this array, collection, iterator or stream. */
    AbstractValue element() {
        return symbolic(symbol == null ? null : Symbols.element(symbol));
    }

    /** Returns any one key of this map. */
    AbstractValue key() {
        return symbolic(symbol == null ? null : Symbols.member(Symbols.element(symbol), "key"));
    }

    /** Returns what is still known where two paths meet. */
    AbstractValue merge(AbstractValue other) {
        if (equals(other)) {
            return this;
        }
        Set<String> either = new HashSet<>(objects);
        either.addAll(other.objects);
        return new AbstractValue(either, Objects.equals(symbol, other.symbol) ? symbol : null);
    }
}
