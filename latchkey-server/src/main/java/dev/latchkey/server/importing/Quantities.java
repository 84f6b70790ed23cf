package dev.latchkey.server.importing;

import dev.latchkey.server.importing.ReadingFlags.Decimal;
import dev.latchkey.server.spreadsheet.Cell;
import dev.latchkey.stock.StockLimits;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads a quantity. Text is parsed with both a decimal point and a decimal comma, and refused if the results differ.
 */
final class Quantities {
    private static final int LONGEST = 60;
    private static final Pattern PLAIN = Pattern.compile("\\d{1,12}");
    private static final Pattern DIGIT = Pattern.compile("\\p{Nd}");
    private static final Pattern DECORATION =
            Pattern.compile("(?i)^'|^=\"|\"$|(?<=\\d) ?(pcs?|pieces?|units?|ea|each|stk|件|个)\\.?$");
    private static final Pattern BOOKKEEPERS_MINUS = Pattern.compile("\\((.+)\\)|(.+)-");
    private static final Pattern WITH_POINT = spelling("\\.", ",");
    private static final Pattern WITH_COMMA = spelling(",", ".");

    private Quantities() {}

    private static Pattern spelling(String decimalMark, String groupMark) {
        return Pattern.compile(
                "(?<sign>[-+]?)(?<whole>\\d+|[1-9]\\d{0,2}(?<gap>[" + groupMark + " '’])\\d{3}(\\k<gap>\\d{3})*)("
                        + decimalMark + "(?<fraction>\\d*))?(?<exponent>[eE][-+]?\\d{1,2})?");
    }

    static boolean looksLikeNumber(Cell cell) {
        return !readings(cell.shown(), Optional.empty()).isEmpty();
    }

    /** Returns nothing for a blank, and for words such as "not stocked". */
    static OptionalLong read(Cell cell, Optional<Decimal> mark) throws Flaw.Found {
        String text = cell.shown();
        if (cell instanceof Cell.Numeric number) {
            return whole(number.value(), text);
        } else if (PLAIN.matcher(text).matches()) {
            return OptionalLong.of(Long.parseLong(text));
        } else if (cell instanceof Cell.Unusable || Skus.isSpreadsheetError(text)) {
            throw Flaw.INVALID_QUANTITY.because(
                    "the quantity is " + (cell instanceof Cell.Text ? "the error " + Quote.of(text) : text));
        } else if (!DIGIT.matcher(text).find()) {
            return OptionalLong.empty();
        }
        List<BigDecimal> readings = readings(text, mark);
        if (readings.isEmpty()) {
            throw invalid(text, "is not a number");
        } else if (readings.size() > 1) {
            throw Flaw.AMBIGUOUS_NUMBER.because("the quantity " + Quote.of(text) + " could be "
                    + readings.get(0).toPlainString() + " or " + readings.get(1).toPlainString());
        }
        return whole(readings.get(0), text);
    }

    private static List<BigDecimal> readings(String text, Optional<Decimal> mark) {
        if (text.length() > LONGEST) {
            return List.of();
        }
        String bare = DECORATION.matcher(inAscii(text)).replaceAll("");
        Matcher minus = BOOKKEEPERS_MINUS.matcher(bare);
        String signed = minus.matches() ? minus.replaceFirst("-$1$2") : bare;
        return mark.map(Stream::of)
                .orElseGet(() -> Stream.of(Decimal.values()))
                .map(each -> (each == Decimal.POINT ? WITH_POINT : WITH_COMMA).matcher(signed))
                .filter(Matcher::matches)
                .filter(number -> number.group("gap") == null || number.group("exponent") == null)
                .map(Quantities::value)
                .distinct()
                .toList();
    }

    private static BigDecimal value(Matcher number) {
        String fraction = Optional.ofNullable(number.group("fraction")).orElse("");
        String exponent = Optional.ofNullable(number.group("exponent")).orElse("");
        return new BigDecimal(
                        number.group("sign") + number.group("whole").replaceAll("\\D", "") + "." + fraction + exponent)
                .stripTrailingZeros();
    }

    private static String inAscii(String text) {
        StringBuilder ascii = new StringBuilder();
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (Character.isDigit(c)) {
                ascii.append(Character.digit(c, 10));
            } else {
                ascii.append(Character.isSpaceChar(c) ? ' ' : c == '−' ? '-' : c);
            }
        }
        return ascii.toString();
    }

    private static OptionalLong whole(BigDecimal number, String text) throws Flaw.Found {
        if (number.scale() > 0) {
            throw invalid(text, "is not a whole number");
        } else if (number.abs().compareTo(BigDecimal.valueOf(StockLimits.TOTAL)) > 0) {
            throw invalid(text, "is beyond 1,000,000,000,000");
        }
        return OptionalLong.of(number.longValueExact());
    }

    private static Flaw.Found invalid(String text, String why) {
        return Flaw.INVALID_QUANTITY.because("the quantity " + Quote.of(text) + " " + why);
    }
}
