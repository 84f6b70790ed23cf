package dev.latchkey.spring;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.ParseException;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** The expressions of one {@link Locked}. Only the annotation's text is parsed: arguments are values and nothing else. */
final class LockNames {
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();
    private static final ParameterNameDiscoverer PARAMETERS = new DefaultParameterNameDiscoverer();
    private static final String EXAMPLE = "Put fixed text in single quotes, as in \"'product:' + #id\".";

    private final Method method;
    private final BeanFactoryResolver beans;
    private final List<SpelExpression> expressions;

    /** Refuses an expression that could never give a name. */
    LockNames(Method method, List<String> texts, BeanFactory beans) {
        if (texts.isEmpty()) {
            throw new IllegalArgumentException("It names no lock.");
        }
        this.method = method;
        this.beans = new BeanFactoryResolver(beans);
        this.expressions = texts.stream().map(LockNames::parse).toList();
        for (SpelExpression expression : expressions) {
            checkReferences(expression.getAST(), false);
            NamePart.guardOperandsIn(expression.getAST());
        }
    }

    private static SpelExpression parse(String text) {
        try {
            return PARSER.parseRaw(text);
        } catch (ParseException | IllegalArgumentException e) {
            throw new IllegalArgumentException("\"" + text + "\" is not an expression. " + EXAMPLE, e);
        }
    }

    /** SpEL takes an unknown variable for null. A bare word means something only after a dot or in a projection. */
    private void checkReferences(SpelNode node, boolean hasSubject) {
        if (node instanceof VariableReference) {
            checkParameter(node.toStringAST().substring(1), hasSubject);
        } else if (node instanceof PropertyOrFieldReference && !hasSubject) {
            throw new IllegalArgumentException(
                    node.toStringAST() + " is neither text nor a parameter, which starts with #. " + EXAMPLE);
        }
        for (int i = 0; i < node.getChildCount(); i++) {
            SpelNode child = node.getChild(i);
            boolean afterDot = node instanceof CompoundExpression && i > 0 && child instanceof PropertyOrFieldReference;
            checkReferences(child, hasSubject || afterDot || node instanceof Projection || node instanceof Selection);
        }
    }

    private void checkParameter(String variable, boolean hasSubject) {
        String[] names = PARAMETERS.getParameterNames(method);
        if (!(hasSubject && variable.equals("this")) && indexOf(variable).isEmpty()) {
            throw new IllegalArgumentException("#" + variable + " is not a parameter. "
                    + (names == null
                            ? "The class has no parameter names: compile it with -parameters, or write #p0."
                            : "The parameters are " + Arrays.toString(names) + "."));
        }
    }

    private OptionalInt indexOf(String variable) {
        String[] names = PARAMETERS.getParameterNames(method);
        return IntStream.range(0, method.getParameterCount())
                .filter(i -> variable.equals("p" + i)
                        || variable.equals("a" + i)
                        || (names != null && variable.equals(names[i])))
                .findFirst();
    }

    /** Returns the {@link Spelling} of each expression for these arguments. Any that are left off are unknown. */
    Set<String> spellings(List<Value> arguments) {
        return expressions.stream()
                .map(expression -> Spelling.of(expression.getAST(), variables(arguments)))
                .collect(Collectors.toSet());
    }

    /** Adds to {@link #spellings} those of the single names in each collection. */
    Set<String> held(List<Value> arguments) {
        Set<String> held = new LinkedHashSet<>(spellings(arguments));
        expressions.forEach(expression -> held.add(Spelling.ofElement(expression.getAST(), variables(arguments))));
        return held;
    }

    private UnaryOperator<String> variables(List<Value> arguments) {
        return variable -> {
            int index = indexOf(variable).orElse(-1);
            if (index < 0) {
                return "#" + variable;
            }
            String spelling = index < arguments.size() ? arguments.get(index).spelling() : null;
            return spelling == null ? Spelling.unknown() : spelling;
        };
    }

    /** Returns one name or more, each once. */
    List<String> evaluate(Object[] arguments) {
        var context = new MethodBasedEvaluationContext(TypedValue.NULL, method, arguments, PARAMETERS);
        context.setBeanResolver(beans);
        Set<String> names = new LinkedHashSet<>();
        for (SpelExpression expression : expressions) {
            try {
                members(expression.getValue(context))
                        .forEach(member -> names.add(NamePart.checked(member).toString()));
            } catch (ExpressionException | IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        "\"" + expression.getExpressionString() + "\" gives no lock name for this call of "
                                + ClassUtils.getQualifiedMethodName(method) + ". " + e.getMessage(),
                        e);
            }
        }
        if (names.isEmpty()) {
            throw new IllegalArgumentException("This call of " + ClassUtils.getQualifiedMethodName(method)
                    + " has no lock to take, since the collection of names is empty.");
        }
        return List.copyOf(names);
    }

    private static Collection<?> members(@Nullable Object value) {
        if (value instanceof Collection<?> collection) {
            return collection;
        }
        return ObjectUtils.isArray(value)
                ? Arrays.asList(ObjectUtils.toObjectArray(value))
                : Collections.singleton(value);
    }
}
