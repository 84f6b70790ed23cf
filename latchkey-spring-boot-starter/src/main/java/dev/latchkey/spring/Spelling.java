package dev.latchkey.spring;

import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.util.StringUtils;

/**
 * Writes a piece of a lock's name in terms of one method's parameters, in the same way for SpEL and for bytecode. Equal
 * spellings give equal names. Fixed text stands for itself, and whatever is computed stands between two marks.
 */
final class Spelling {
    private static final Pattern TEXT_OR_VARIABLE = Pattern.compile("'[^']*'|#([\\w$]+)");
    private static final Pattern MEMBER = Pattern.compile("[\\w$]+(\\(\\))?");

    private Spelling() {}

    private static String computed(String how) {
        return '\u0002' + how + '\u0003';
    }

    static String parameter(int index) {
        return computed("#" + index);
    }

    /** Returns a spelling that equals no name of the caller's. */
    static String unknown() {
        return computed("?");
    }

    /** A property, its getter and a record's accessor are spelled alike. */
    static String member(String subject, String name) {
        String property = StringUtils.uncapitalize(name.replaceFirst("^(get|is)(?=\\p{Lu})", ""));
        return name.equals("toString") ? subject : computed(subject + "." + property);
    }

    /** The function spells a variable, given its name. */
    static String of(SpelNode node, UnaryOperator<String> variables) {
        if (node instanceof NamePart) {
            return of(node.getChild(0), variables);
        } else if (node instanceof StringLiteral literal) {
            return String.valueOf(literal.getLiteralValue().getValue());
        } else if (node instanceof VariableReference) {
            return variables.apply(node.toStringAST().substring(1));
        } else if (node instanceof OpPlus && node.getChildCount() == 2 && isText(node)) {
            return of(node.getChild(0), variables) + of(node.getChild(1), variables);
        } else if (node instanceof CompoundExpression) {
            String subject = of(node.getChild(0), variables);
            for (int i = 1; i < node.getChildCount(); i++) {
                String step = node.getChild(i).toStringAST();
                subject = MEMBER.matcher(step).matches()
                        ? member(subject, step.replace("()", ""))
                        : computed(subject + substituted(step, variables));
            }
            return subject;
        }
        return computed(substituted(node.toStringAST(), variables));
    }

    /** Without text on one side, a plus may be a sum. */
    private static boolean isText(SpelNode node) {
        return node instanceof StringLiteral
                || ((node instanceof NamePart || node instanceof OpPlus)
                        && (isText(node.getChild(0)) || isText(node.getChild(node.getChildCount() - 1))));
    }

    private static String substituted(String expression, UnaryOperator<String> variables) {
        return TEXT_OR_VARIABLE
                .matcher(expression)
                .replaceAll(match -> Matcher.quoteReplacement(
                        match.group(1) == null ? match.group() : variables.apply(match.group(1))));
    }
}
