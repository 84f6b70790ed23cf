package dev.latchkey.spring.locked.selfcall;

import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.util.StringUtils;

/**
 * Writes a piece of a lock's name as a symbol: a string that says how it is computed from one method's parameters. SpEL
 * and bytecode get the same symbols, and equal symbols give equal names at run time.
 *
 * <p>Fixed text stands for itself, and whatever is computed stands between two control characters, shown here as
 * brackets. So {@code 'product:' + #order.id}, where the order is the first parameter, is {@code product:[[#0].id]}.
 */
final class Symbols {
    private static final Pattern TEXT_OR_VARIABLE = Pattern.compile("'[^']*'|#([\\w$]+)");
    private static final Pattern MEMBER = Pattern.compile("[\\w$]+(\\(\\))?");
    private static final Pattern VIEW =
            Pattern.compile("\u0002(.*)\\.(iterator|stream|sorted|distinct|entrySet|(key)Set|(value)s)\u0003");

    private Symbols() {}

    private static String computed(String how) {
        return '\u0002' + how + '\u0003';
    }

    static String parameter(int index) {
        return computed("#" + index);
    }

    /** Returns a symbol that equals no name of the caller's. */
    static String unknown() {
        return computed("?");
    }

    /** A property, its getter and a record's accessor get the same symbol. */
    static String member(String subject, String name) {
        String property = StringUtils.uncapitalize(name.replaceFirst("^(get|is)(?=\\p{Lu})", ""));
        return name.equals("toString") ? subject : computed(subject + "." + property);
    }

    /** Stands for any one element of the subject. A map's elements are its entries, as in SpEL. */
    static String element(String subject) {
        Matcher view = VIEW.matcher(subject);
        if (!view.matches()) {
            return computed(subject + "[]");
        }
        String element = element(view.group(1));
        String part = view.group(3) != null ? view.group(3) : view.group(4);
        return part == null ? element : member(element, part);
    }

    /** Stands for any one of the names that an expression gives, if it gives a collection. */
    static String ofElement(SpelNode node, UnaryOperator<String> variables) {
        int last = node.getChildCount() - 1;
        if (node instanceof CompoundExpression && node.getChild(last) instanceof Projection projection) {
            String each = element(ofSteps(node, last, variables));
            return of(projection.getChild(0), name -> name.equals("this") ? each : variables.apply(name));
        }
        return element(of(node, variables));
    }

    /** Returns an expression's symbol. The function returns a variable's, given its name. */
    static String of(SpelNode node, UnaryOperator<String> variables) {
        if (node instanceof StringLiteral literal) {
            return String.valueOf(literal.getLiteralValue().getValue());
        } else if (node instanceof VariableReference) {
            return variables.apply(node.toStringAST().substring(1));
        } else if (node instanceof OpPlus && node.getChildCount() == 2 && isText(node)) {
            return of(node.getChild(0), variables) + of(node.getChild(1), variables);
        } else if (node instanceof CompoundExpression) {
            return ofSteps(node, node.getChildCount(), variables);
        } else if (node instanceof PropertyOrFieldReference || node instanceof MethodReference) {
            return step(variables.apply("this"), node, variables);
        }
        return computed(substituted(node.toStringAST(), variables));
    }

    private static String ofSteps(SpelNode path, int count, UnaryOperator<String> variables) {
        String subject = of(path.getChild(0), variables);
        for (int i = 1; i < count; i++) {
            subject = step(subject, path.getChild(i), variables);
        }
        return subject;
    }

    private static String step(String subject, SpelNode node, UnaryOperator<String> variables) {
        String step = node.toStringAST();
        return MEMBER.matcher(step).matches()
                ? member(subject, step.replace("()", ""))
                : computed(subject + substituted(step, variables));
    }

    /** Without text on one side, a plus may be a sum. */
    private static boolean isText(SpelNode node) {
        return node instanceof StringLiteral
                || (node instanceof OpPlus
                        && (isText(node.getChild(0)) || isText(node.getChild(node.getChildCount() - 1))));
    }

    private static String substituted(String expression, UnaryOperator<String> variables) {
        return TEXT_OR_VARIABLE
                .matcher(expression)
                .replaceAll(match -> Matcher.quoteReplacement(
                        match.group(1) == null ? match.group() : variables.apply(match.group(1))));
    }
}
