package dev.latchkey.spring.locked;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * An operand of {@code +} in a lock's name. SpEL joins a null as the text "null", which would put unrelated calls under
 * one lock, and has no setting against it. So this node is put above each operand in the parsed expression.
 */
final class CheckedOperand extends SpelNodeImpl {
    private static final Field CHILDREN =
            Objects.requireNonNull(ReflectionUtils.findField(SpelNodeImpl.class, "children"));

    private CheckedOperand(SpelNodeImpl operand) {
        super(operand.getStartPosition(), operand.getEndPosition(), operand);
    }

    static void guardOperandsIn(SpelNode node) {
        for (int i = 0; i < node.getChildCount(); i++) {
            guardOperandsIn(node.getChild(i));
        }
        if (node instanceof OpPlus) {
            ReflectionUtils.makeAccessible(CHILDREN);
            var operands = (SpelNodeImpl[]) Objects.requireNonNull(ReflectionUtils.getField(CHILDREN, node));
            Arrays.setAll(operands, i -> new CheckedOperand(operands[i]));
        }
    }

    /**
     * Returns the value, out of its {@code Optional}, and throws unless every server would turn it into the same text.
     */
    static Object checked(@Nullable Object part) {
        Object value = ObjectUtils.unwrapOptional(part);
        if (value == null) {
            throw new IllegalArgumentException("A part of it is null. Check the argument, or give a default with ?:.");
        } else if (!(value instanceof CharSequence || value instanceof Number)
                && ClassUtils.getMethod(value.getClass(), "toString").getDeclaringClass() == Object.class) {
            throw new IllegalArgumentException("A " + value.getClass().getSimpleName() + " has no text of its own,"
                    + " so each server would take another lock. Use one of its properties, such as an id.");
        }
        return value;
    }

    @Override
    public TypedValue getValueInternal(ExpressionState state) {
        Object value = checked(children[0].getValueInternal(state).getValue());
        return new TypedValue(value instanceof Number ? value : value.toString());
    }

    @Override
    public String toStringAST() {
        return children[0].toStringAST();
    }
}
