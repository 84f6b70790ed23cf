package dev.latchkey.server.importing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.Consumer;
import org.dhatim.fastexcel.VisibilityState;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.junit.jupiter.api.Test;

class XlsxImportTest extends ImportFixture {
    @Test
    void cellsAreReadAsTheSpreadsheetShowsThem() throws Exception {
        saveWorkbook(book -> {
            book.newWorksheet("Notes").value(0, 0, "Counted on Friday");
            Worksheet sheet = book.newWorksheet("Stock");
            sheet.value(0, 1, "Winter stock");
            row(sheet, 2, "SKU", "Qty");
            row(sheet, 3, "00123", 1200);
            sheet.style(3, 2).format("#,##0 \"pairs\";[Red]-#,##0").set();
            row(sheet, 4, 456, "7");
            sheet.style(4, 1).format("00000").set();
            row(sheet, 6, 4006381333931L, 11.999999999999998);
            sheet.value(6, 9, "a note far to the right");
            row(sheet, 7, "Total", 1219);
        });
        assertThat(imported()).isEqualTo(Map.of("00123", 1200L, "00456", 7L, "4006381333931", 12L));
    }

    @Test
    void whatTheSpreadsheetHasDamagedIsRefused() throws Exception {
        saveWorkbook(book -> {
            Worksheet sheet = book.newWorksheet("Stock");
            row(sheet, 0, "SKU", "Qty");
            row(sheet, 1, new BigDecimal("1.23456789012346E+17"), 1);
            row(sheet, 2, "", 1);
            sheet.value(2, 1, LocalDate.of(2030, 3, 1));
            sheet.style(2, 1).format("d-mmm").set();
            row(sheet, 3, 42, 1);
            sheet.style(3, 1).format("\"A-\"000").set();
            row(sheet, 5, "D", 1.2);
            row(sheet, 6, "E", 47_000);
            sheet.style(6, 2).format("yyyy-mm-dd").set();
            sheet.value(7, 1, "F");
            sheet.formula(7, 2, "1+1");
            row(sheet, 8, "G", 1);
            sheet.style(8, 2).format("0%").set();
        });
        assertThat(refused())
                .contains("Row 2: the SKU '123456789012346000' is stored as a number")
                .contains("Row 3: the SKU is a date")
                .contains("Row 4: the SKU '42' is stored as a number, and its format")
                .contains("Row 6: the quantity '1.2' is not a whole number")
                .contains("Row 7: the quantity is a date")
                .contains("Row 8: the quantity is a formula")
                .contains("Row 9: the quantity is a percentage");
    }

    @Test
    void aFormulaCountsAsItsSavedResult() throws Exception {
        saveWorkbook(book -> {
            Worksheet sheet = book.newWorksheet("Stock");
            row(sheet, 0, "SKU", "Qty");
            row(sheet, 1, "A", 5);
            row(sheet, 2, "B", 1001);
            row(sheet, 3, "UNTRACKED", 1002);
            sheet.value(4, 1, "Total");
            sheet.formula(4, 2, "SUM(C2:C4)");
        });
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            Path sheet = zip.getPath("xl/worksheets/sheet1.xml");
            Files.writeString(
                    sheet,
                    Files.readString(sheet)
                            .replace("<v>1001</v>", "<f>C2+2</f><v>7</v>")
                            .replace("t=\"n\"><v>1002</v>", "t=\"str\"><f>T(C2)</f><v></v>"));
        }
        assertThat(runImport().exitsWith(0).out()).contains("blank quantity: row 4", "of totals: row 5");
        assertThat(totals()).isEqualTo(Map.of("A", 5L, "B", 7L));
    }

    @Test
    void oneOfSeveralSheetsMustBeChosen() throws Exception {
        saveWorkbook(book -> {
            for (String name : new String[] {"Leeds", "York", "Old"}) {
                Worksheet sheet = book.newWorksheet(name);
                row(sheet, 0, "SKU", "Qty");
                row(sheet, 1, name, 1);
                sheet.setVisibilityState(name.equals("Old") ? VisibilityState.HIDDEN : VisibilityState.VISIBLE);
            }
        });
        assertThat(refused()).contains("'Leeds', 'York'.", "--sheet");
        assertThat(refused("--sheet", "Hull")).contains("'Leeds', 'York', 'Old'");
        assertThat(imported("--sheet", "york")).containsOnlyKeys("York");
    }

    @Test
    void aDamagedOrOldWorkbookIsExplained() throws Exception {
        saveWorkbook(book -> row(book.newWorksheet("Stock"), 0, "SKU", "Qty"));
        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 500));
        assertThat(refused()).contains("cannot be read as an xlsx workbook");

        Files.write(file, HexFormat.of().parseHex("d0cf11e0a1b11ae10000"));
        assertThat(refused()).contains("old xls", "password");
    }

    private void saveWorkbook(Consumer<Workbook> content) throws IOException {
        try (OutputStream out = Files.newOutputStream(file);
                Workbook book = new Workbook(out, "test", "1.0")) {
            content.accept(book);
        }
    }

    private static void row(Worksheet sheet, int index, Object... values) {
        for (int i = 0; i < values.length; i++) {
            if (values[i] instanceof Number number) {
                sheet.value(index, i + 1, number);
            } else {
                sheet.value(index, i + 1, values[i].toString());
            }
        }
    }
}
