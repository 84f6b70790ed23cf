package dev.latchkey.server.importing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.Charset;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvImportTest extends ImportFixture {
    private static final Map<String, Long> CLEAN = Map.of("BOOT", 12L, "00123", 0L);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SKU,Quantity\nBOOT,12\n00123,0\n",
                "\uFEFFsku;name;QTY\r\nBOOT;Boots, brown;12,0\r\n00123;;0",
                "On hand\tNote\tVariant SKU\r12\t\tBOOT\r0\t5\" heel\t00123\r",
                "sep=;\nWinter stock, 2030\nSKU;all\n\n Sku ;Stock (pcs);\n\nBOOT\u00A0;12 pcs;\n;;\n   \n'00123;0;\n",
                "SKU, Name, Available\n BOOT, \"Two\nlines, \"\"quoted\"\"\", 12.0\n=\"00123\", Mug, 0\n",
                "SKU,Qty\nBOOT,12,\nSKU,Qty\n00123,0\nTotal:,12\n",
                "SKU,Stock count\nBOOT,12\nBoots Total,12\n00123,0\n\nHAT,not stocked\nTotal (3 items),12\n",
            })
    void filesAsPeopleSaveThemGiveTheSameStock(String text) throws Exception {
        save(text);
        assertThat(imported()).isEqualTo(CLEAN);
    }

    @Test
    void numbersAreReadInEverySpellingThatLeavesNoDoubt() throws Exception {
        save(
                "SKU;Qty\nA;1,200.00\nB;1.200,00\nC;1 200\nD;1\u202F200\nE;1'200\nF;1.2E+03\nG;+1200\nH;１２００\nI;1200.000\nJ;01200");
        assertThat(imported().values()).hasSize(10).containsOnly(1200L);
    }

    @Test
    void aNumberWithTwoReadingsNeedsTheDecimalMark() throws Exception {
        save("SKU;Qty\nA;5\n\nB;1.000\nC;2,000\n");
        assertThat(refused()).contains("Row 4: the quantity '1.000' could be 1 or 1000", "Row 5", "--decimal");
        assertThat(imported("--decimal", "point")).isEqualTo(Map.of("A", 5L, "B", 1L, "C", 2000L));
        assertThat(imported("--decimal", "comma")).isEqualTo(Map.of("A", 5L, "B", 1000L, "C", 2L));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "B,2.5|not a whole number",
                "B,10+|not a number",
                "B,3 boxes|not a number",
                "B,5²|not a number",
                "B,#REF!|the error",
                "B,1e99|beyond",
                "B,1000000000001|beyond",
                "4.00638E+12,1|rounded",
                "#N/A,1|error",
                "`\"B\nC\",1`|line break",
                "Total,99|row of totals",
            })
    void anUnusableCellIsRefusedWithItsRowOrSkippedOnRequest(String row, String why) throws Exception {
        save("SKU,Qty\nA,1\n" + row + "\n");
        assertThat(refused()).contains("Row 3", why, "--skip-invalid");
        assertThat(runImport("--skip-invalid").exitsWith(0).out()).contains("Skipped 1 row", why);
        assertThat(totals()).isEqualTo(Map.of("A", 1L));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "`SKU,Qty\nA,1\nB,1,200`|Row 3: it has 3 cells",
                "`SKU,Name,Qty,Note\nA,Hat,1,\nB,Sizes 2,3,50,`|Row 3: it has 5 cells",
                "`SKU,Name,Qty\nA,\"12 inch,5\nB,\"Boots\",7`|Row 2 has a quotation mark",
                "`SKU,Qty\nA,1\nB,\"2`|Row 3 has a quotation mark",
                "`SKU,Qty\nA,(3)\nB,\u22124\nC,5-`|Row 4: the quantity of 'C' is -5",
                "`SKU,Qty\nA,1\nA,1`|Row 3: the SKU 'A' is in row 2 too",
                "`SKU,Qty\nA,\nB,n/a`|No row has a SKU and a quantity",
                "`SKU,Qty`|No row has a SKU and a quantity",
                "``|empty",
                "`SKU,Qty\nA,1\n\nLocation,Count\nLeeds,4`|Row 4: 'Location' and 'Count' look like the headings",
                "`Title\nSKU,Amount\nA,1`|Row 2 has 'SKU' (1), 'Amount' (2)",
                "`SKU,In stock?\nA,1`|--quantity-column",
                "`SKU Qty\nA 1`|commas, semicolons or tabs",
            })
    void aFileThatCouldBeMisreadIsRefused(String text, String why) throws Exception {
        save(text);
        assertThat(refused()).contains(why);
    }

    @Test
    void columnsCanBeNamedOrNumbered() throws Exception {
        save("Ref;Left;Left\nBOOT;1;12\n00123;1;0\n");
        assertThat(refused("--sku-column", "ref", "--quantity-column", "left")).contains("'Left' (2), 'Left' (3)");
        assertThat(imported("--sku-column", "ref", "--quantity-column", "3")).isEqualTo(CLEAN);
        assertThat(imported("--sku-column", "1", "--quantity-column", "3")).isEqualTo(CLEAN);

        save("BOOT,12\n00123,0\n");
        assertThat(imported("--sku-column", "1", "--quantity-column", "2")).isEqualTo(CLEAN);
    }

    @ParameterizedTest
    @CsvSource({"GBK,靴子", "windows-1252,CAFÉ"})
    void anotherEncodingMustBeNamed(String encoding, String sku) throws Exception {
        Files.writeString(file, "SKU,Qty\n" + "A,\n".repeat(10_000) + sku + ",3\n", Charset.forName(encoding));
        assertThat(refused()).contains("not UTF-8", "--encoding");
        assertThat(imported("--encoding", encoding)).isEqualTo(Map.of(sku, 3L));
    }

    @Test
    void aByteOrderMarkNamesTheEncoding() throws Exception {
        Files.writeString(file, "\uFEFFSKU\tQty\r\n靴子\t3\r\n", Charset.forName("UTF-16LE"));
        assertThat(imported()).isEqualTo(Map.of("靴子", 3L));
    }

    @Test
    void skusKeepWhatCanBeSeenOfThem() throws Exception {
        save("SKU,Qty\n'90s-tee,1\nboot,2\nBOOT,3\nCAFE\u0301,4\n'Total,5\n");
        assertThat(runImport().exitsWith(0).out()).contains("accents composed", "row 5");
        assertThat(totals()).isEqualTo(Map.of("'90s-tee", 1L, "boot", 2L, "BOOT", 3L, "CAFÉ", 4L, "Total", 5L));
    }

    @Test
    void aSkuThatOnlyMentionsATotalIsStock() throws Exception {
        save("SKU,Qty\nTotal Care,0\nA,4\n'Total Shine,4\nTotal Repair,5\n");
        assertThat(imported()).isEqualTo(Map.of("Total Care", 0L, "A", 4L, "Total Shine", 4L, "Total Repair", 5L));
    }

    @Test
    void whatIsTooLongIsRefused() throws Exception {
        save("SKU,Qty\n" + "X".repeat(257) + ",1\n");
        assertThat(refused()).contains("Row 2", "256").hasSizeLessThan(400);

        save("SKU,Qty\nA,\"" + "x\n".repeat(2_100_000));
        assertThat(refused()).contains("Row 2 is longer than");
    }
}
