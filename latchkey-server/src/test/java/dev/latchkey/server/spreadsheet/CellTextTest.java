package dev.latchkey.server.spreadsheet;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CellTextTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "=1+1",
                "+1",
                "-A1",
                "@SUM(A1)",
                "\t=1",
                "\r=1",
                " =1",
                "＝1",
                "00123",
                "4006381333931",
                "1E5",
                "3-4",
                "1.10",
                "MAR-1",
                "12 dec",
                "TRUE",
                "50%",
                "$5",
                "#N/A"
            })
    void whatASpreadsheetWouldRunOrConvertIsMarked(String text) {
        assertThat(CellText.marked(text)).startsWith("'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"BOOT-42", "42-BOOT", "1001", "0", "MARBLE-1", "o'neil@example.com", "靴子"})
    void otherTextIsLeftAlone(String text) {
        assertThat(CellText.marked(text)).isEqualTo(text);
    }

    @Test
    void anyTextComesBackExactlyAndNoPartOfItStartsAFormula() {
        String alphabet = "='\"+-@,;\t\r\n 01eA.\u00A0\u0301";
        Random random = new Random(1);
        for (int i = 0; i < 50_000; i++) {
            StringBuilder text = new StringBuilder();
            random.ints(1 + random.nextInt(6), 0, alphabet.length()).forEach(at -> text.append(alphabet.charAt(at)));

            String cell = CellText.marked(text.toString());

            assertThat(CellText.unmarked(cell).orElseGet(() -> CellText.tidy(cell)))
                    .isEqualTo(text.toString());
            assertThat(cell).doesNotContainPattern("(^|[,;\\t\\r\\n])[ \"]*[-=+@]");
        }
    }
}
