package dev.latchkey.spring.locked.selfcall;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.springframework.expression.spel.SpelNode;

/** The expressions of one {@code @Locked}, evaluated to {@link Symbols} in place of real names. */
public final class SymbolicNames {
    private final List<SpelNode> expressions;
    private final Function<String, OptionalInt> parameterIndex;

    /** The function finds the method's parameter that a variable of the expressions stands for. */
    public SymbolicNames(List<SpelNode> expressions, Function<String, OptionalInt> parameterIndex) {
        this.expressions = expressions;
        this.parameterIndex = parameterIndex;
    }

    /** Returns the symbol of each expression for these arguments. Missing arguments are unknown. */
    Set<String> wanted(List<AbstractValue> arguments) {
        return expressions.stream()
                .map(expression -> Symbols.of(expression, variables(arguments)))
                .collect(Collectors.toSet());
    }

    /** Returns what {@link #wanted} does, and for each expression the symbol of any one name in its collection. */
    Set<String> held(List<AbstractValue> arguments) {
        Set<String> held = new LinkedHashSet<>(wanted(arguments));
        expressions.forEach(expression -> held.add(Symbols.ofElement(expression, variables(arguments))));
        return held;
    }

    private UnaryOperator<String> variables(List<AbstractValue> arguments) {
        return variable -> {
            int index = parameterIndex.apply(variable).orElse(-1);
            if (index < 0) {
                return "#" + variable;
            }
            String symbol = index < arguments.size() ? arguments.get(index).symbol() : null;
            return symbol == null ? Symbols.unknown() : symbol;
        };
    }
}
