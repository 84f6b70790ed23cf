package dev.latchkey.server.importing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Made-up stock in the shapes that shop systems export. */
class ShopExportsTest extends ImportFixture {
    @Test
    void productsWithVariantsAndExtraImages() throws Exception {
        save("""
                Handle,Title,Body (HTML),Option1 Name,Option1 Value,Variant SKU,Variant Grams,Variant Inventory Tracker,\
                Variant Inventory Qty,Variant Inventory Policy,Variant Price,Variant Barcode,Image Src,Image Position
                parka,Parka,"<p>Warm, with a 3"" collar.</p>
                <ul><li>Down; 800 fill</li></ul>",Size,S,PARKA-S,900.0,shopify,15,deny,249.00,'0012345678905,a.jpg,1
                parka,,,,M,PARKA-M,950.0,shopify,-2,continue,249.00,,b.jpg,2
                parka,,,,,,,,,,,,c.jpg,3
                mug,Mug,,Title,Default Title,'00123,300.0,shopify,40,deny,9.50,,,
                gift-card,Gift card,,Value,50,GIFT-50,0.0,,,deny,50.00,,,
                sticker,Sticker,,Title,Default Title,,1.0,shopify,500,deny,1.00,,,
                """);

        assertThat(refused()).contains("Row 3: the quantity of 'PARKA-M' is -2", "--negative zero");
        assertThat(skipped("--negative", "zero"))
                .isEqualTo(Map.of("no_sku", "[4]", "blank_quantity", "[6]", "quantity_without_sku", "[7]"));
        assertThat(totals()).isEqualTo(Map.of("PARKA-S", 15L, "PARKA-M", 0L, "00123", 40L));
    }

    @Test
    void parentsVariationsAndAYesOrNoColumn() throws Exception {
        save("""
                \uFEFFID,Type,SKU,Name,Published,"In stock?",Stock,"Low stock amount","Backorders allowed?",Parent
                11,variable,hoodie,Hoodie,1,1,,,0,
                12,variation,hoodie-red,"Hoodie - Red",1,1,7,2,0,hoodie
                13,variation,hoodie-blue,"Hoodie - Blue",1,1,parent,,0,hoodie
                14,variation,hoodie-grey,"Hoodie - Grey",1,backorder,'-3,,notify,hoodie
                15,"simple, virtual",album,Album,1,1,,,0,
                16,simple,cap,Cap,1,0,0,,0,
                """);

        assertThat(skipped("--negative", "skip"))
                .isEqualTo(Map.of("blank_quantity", "[2,6]", "not_a_number", "[4]", "negative", "[5]"));
        assertThat(totals()).isEqualTo(Map.of("hoodie-red", 7L, "cap", 0L));
    }

    @Test
    void aRowForEachLocation() throws Exception {
        save("""
                Handle,SKU,Location,Incoming (not editable),Committed (not editable),Available (not editable),\
                On hand (current),On hand (new)
                boot,BOOT,Leeds,0,2,10,12,
                boot,BOOT,York,5,0,4,4,
                hat,HAT,Leeds,not stocked,not stocked,not stocked,not stocked,
                hat,HAT,York,0,0,9,9,
                sled,SLED,Leeds,0,1,-1,0,
                sled,SLED,York,0,0,3,3,
                """);
        String column = "--quantity-column=available";

        assertThat(refused()).contains("'Available (not editable)' (6), 'On hand (current)' (7)", "--quantity-column");
        assertThat(refused(column)).contains("Row 3: the SKU 'BOOT' is in row 2 too", "--location", "--negative");
        assertThat(refused(column, "--location=Hull")).contains("'Leeds'", "'York'");
        assertThat(imported(column, "--location=york")).isEqualTo(Map.of("BOOT", 4L, "HAT", 9L, "SLED", 3L));
        assertThat(imported(column, "--duplicates=sum", "--negative=zero"))
                .isEqualTo(Map.of("BOOT", 14L, "HAT", 9L, "SLED", 2L));
        assertThat(imported(column, "--duplicates=first", "--negative=zero"))
                .isEqualTo(Map.of("BOOT", 10L, "HAT", 9L, "SLED", 0L));
    }

    @Test
    void aColumnForEachLocation() throws Exception {
        save("Handle,SKU,HS Code,Leeds,York\nboot,BOOT,6403,10,4\nhat,HAT,6505,not stocked,9\n");

        assertThat(refused()).contains("--quantity-column", "'Leeds' (4)");
        assertThat(refused("--quantity-column=York", "--location=York")).contains("--location needs");
        assertThat(imported("--quantity-column=Leeds")).isEqualTo(Map.of("BOOT", 10L));
    }

    private Map<String, String> skipped(String flag, String value) {
        return runImport(flag, value, "--json").exitsWith(0).json().get("skipped").values().stream()
                .collect(Collectors.toMap(
                        rows -> rows.get("reason").asString(),
                        rows -> rows.get("firstRows").toString()));
    }
}
