package dev.latchkey.server.spreadsheet;

import java.text.Normalizer;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Carries any text through a spreadsheet and back. Text that a spreadsheet would run or convert, or that an import would
 * tidy or refuse, gets an apostrophe in front, the usual mark for "this is text".
 */
public final class CellText {
    private static final String MARK = "'";
    private static final String STARTS_A_FORMULA = "[\\s\"]*[-=+@'\\uFF0B\\uFF0D\\uFF1D\\uFF20]";
    private static final String MONTH =
            "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)" + "(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?";

    /** A spreadsheet that is set to another separator starts a new cell after any of these. */
    private static final String AFTER_A_SEPARATOR = "(?<=[,;\\t\\r\\n])";

    private static final Pattern INNER_FORMULA = Pattern.compile(AFTER_A_SEPARATOR + "(?=" + STARTS_A_FORMULA + ")");
    private static final Pattern INNER_MARK =
            Pattern.compile(AFTER_A_SEPARATOR + MARK + "(?=" + STARTS_A_FORMULA + ")");
    private static final Pattern RISKY = Pattern.compile("^(" + STARTS_A_FORMULA + "|#)|\\p{Cc}");
    private static final Pattern CONVERTED = Pattern.compile(
            "(?i)[\\p{Sc}(.]*\\d[-+\\d.,/:%()e \\p{Sc}]*|(\\d+[-/ ]?)?" + MONTH + "[-/ ]?\\d*|true|false");

    /** From twelve digits on, a spreadsheet shows an exponent. */
    private static final Pattern SHORT_NUMBER = Pattern.compile("0|[1-9]\\d{0,10}");

    private static final Pattern DIGITS = Pattern.compile("\\d+");
    private static final Pattern TEXT_FORMULA = Pattern.compile("=\"[^\"]+\"");
    private static final Pattern TOTAL =
            Pattern.compile("(?iu)((grand|sub)[- ]?)?(totals?|totale|totaal|sum|summe|gesamt|合计|总计|合計)\\s*:?");

    private static final Pattern TOTAL_OF_SOMETHING =
            Pattern.compile("(?ius)(?!')(" + TOTAL + "[ (].*|.* " + TOTAL + ")");

    private CellText() {}

    /** Returns the text as a cell that no spreadsheet runs or converts. */
    public static String marked(String text) {
        return needsMark(text) ? MARK + INNER_FORMULA.matcher(text).replaceAll(MARK) : text;
    }

    /**
     * Returns the exact text of a cell that is marked as text: by {@link #marked}, or as shops do it, with {@code '123}
     * or {@code ="123"}. An apostrophe that nothing calls for, as in {@code '90s-tee}, is no mark.
     */
    public static Optional<String> unmarked(String cell) {
        if (cell.startsWith(MARK)) {
            String text = INNER_MARK.matcher(cell.substring(1)).replaceAll("");
            return needsMark(text) || DIGITS.matcher(text).matches() ? Optional.of(text) : Optional.empty();
        }
        return cell.startsWith("=") && TEXT_FORMULA.matcher(cell).matches()
                ? Optional.of(cell.substring(2, cell.length() - 1))
                : Optional.empty();
    }

    /** Drops what cannot be seen from both ends, makes no-break spaces plain, and composes accents. */
    public static String tidy(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isInvisible(text.charAt(start))) {
            start++;
        }
        while (start < end && isInvisible(text.charAt(end - 1))) {
            end--;
        }
        return Normalizer.normalize(text.substring(start, end).replace('\u00A0', ' '), Normalizer.Form.NFC);
    }

    /** Returns whether this is how a row of sums is labelled. */
    public static boolean labelsTotal(String text) {
        return TOTAL.matcher(text).matches();
    }

    /** Returns whether this could label a row of sums, as "Total units" and "Boots Total" do, or else be a SKU. */
    public static boolean mayLabelTotal(String text) {
        return TOTAL_OF_SOMETHING.matcher(text).matches();
    }

    private static boolean needsMark(String text) {
        return RISKY.matcher(text).find()
                || INNER_FORMULA.matcher(text).find()
                || (CONVERTED.matcher(text).matches()
                        && !SHORT_NUMBER.matcher(text).matches())
                || labelsTotal(text)
                || mayLabelTotal(text)
                || !tidy(text).equals(text);
    }

    private static boolean isInvisible(char c) {
        return Character.isSpaceChar(c) || Character.isISOControl(c) || Character.getType(c) == Character.FORMAT;
    }
}
