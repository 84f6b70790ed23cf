package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Browser.MARKUP;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.Cli;
import dev.latchkey.server.http.Tokens;
import dev.latchkey.server.serve.Browser.Screen;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;

/** What the console says, in Chromium, of sales that are lost, suspended or purged. */
@Tag("full")
@StartsService
class ConsoleLossTest {
    private final LocalRedis redis = LocalRedis.start();
    private Service service;

    @RegisterExtension
    final Browser page = new Browser();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        service.close();
        redis.close();
    }

    @Test
    void aSaleThatOnlyTheLedgerRemembersComesFirstInANewTabAndItsCommandRecoversIt() throws IOException {
        serve(true);
        try (Latchkey shop = Latchkey.connect(redis.url())) {
            trade(shop, MARKUP);
            page.open(service.url(), MARKUP);
            page.shows("sold", "2");
            page.eventually(() -> assertThat(new Client(service.url())
                            .get("/v1/sales/" + Client.encoded(MARKUP) + "/ledger")
                            .ok()
                            .get("applied")
                            .asInt())
                    .isEqualTo(3));
        }
        service.close();
        redis.kill();
        redis.restartEmpty();
        serve(true);

        page.open(service.url());
        page.shows("alerts", MARKUP + " is lost", "--redis");
        page.shows("status", "Lost");
        page.hides("empty");
        page.submit("order-id", "first");
        page.shows("order", "2 × BOOT", "the ledger's record");
        page.inspect("lost");

        runRecovery();
        page.shows("status", "Paused");
        page.shows("sold", "2");
        page.eventually(() -> assertThat(page.text("alerts")).isEmpty());
    }

    @Test
    void aPurgedSaleIsNotCalledLostEvenOnceItsNameIsReused() throws IOException {
        serve(true);
        try (Latchkey shop = Latchkey.connect(redis.url())) {
            Sale sale = trade(shop, "over");
            page.open(service.url(), "over");
            page.shows("lag-note", "up to date");
            sale.end();
            page.eventually(() -> assertThat(new Client(service.url())
                            .call("DELETE", "/v1/sales/over")
                            .status())
                    .isEqualTo(204));
        }

        page.shows("status", "Purged");
        assertThat(page.text("data")).contains("was purged").doesNotContainIgnoringCase("lost");
        page.inspect("purged");
        for (String wrong : List.of("misspelt", "x".repeat(300))) {
            page.open(service.url(), wrong);
            page.shows("status", "Not found");
        }
        page.open(service.url());
        page.shows("empty", "No sale yet");
        assertThat(page.text("alerts")).isEmpty();

        new Client(service.url()).put("/v1/sales/over", "{}").ok();
        page.open(service.url(), "over");
        page.submit("order-id", "first");
        page.shows("order", "An earlier sale of this name has one");
        assertThat(page.text("sales").strip()).isEqualTo("over");
        page.open(service.url(), page.text("order").replaceAll(".*'(over@.*)'.*", "$1"));
        page.shows("status", "In ledger");
        page.submit("order-id", "first");
        page.shows("order", "2 × BOOT");
        assertThat(page.text("alerts")).isEmpty();
    }

    @Test
    void withoutALedgerALossIsStillToldAndASuspendedSaleCannotBeResumedFromThePage() throws IOException {
        serve(false);
        try (Latchkey shop = Latchkey.connect(redis.url())) {
            trade(shop, "another");
            trade(shop, "drop").pause();
        }
        page.open(service.url(), "drop");
        page.click("#switch");
        page.shows("confirm", "Resume drop?");

        redis.call("SAVE");
        redis.kill();
        page.shows("trouble", "Redis does not answer");
        redis.restart();
        page.shows("status", "Suspended");
        page.click("#confirm-yes");
        page.shows("confirm-trouble", "is suspended");
        page.click("#confirm-no");
        page.hides("switch");
        try (Latchkey shop = Latchkey.connect(redis.url())) {
            assertThat(shop.sale("drop").info().status()).isEqualTo(SaleStatus.SUSPENDED);
        }
        page.shows("alerts", "drop is suspended", "another is suspended", "latchkey recover --sale drop --no-ledger");
        page.inspect("suspended");
        runRecovery();
        page.shows("status", "Paused");

        page.use(Screen.PHONE);
        page.open(service.url(), "drop");
        page.shows("alerts", "another is suspended");
        page.shows("levels", "BOOT");
        assertThat(page.isInView("alerts")).isTrue();
        page.scrollToEnd();
        page.shows("alerts-reminder", "1 sale needs recovery");
        assertThat(page.isInView("alerts-reminder")).isTrue();

        redis.call("FLUSHALL");
        page.open(service.url());
        page.shows("alerts", "another is lost", "drop is lost", "keeps no ledger");
        page.hides("empty");
    }

    private void serve(boolean ledger) {
        service = Services.start(folder.resolve("ann's data"), Tokens.NONE, 256, Optional.of(redis.url()), ledger);
    }

    private static Sale trade(Latchkey shop, String name) {
        Sale sale = shop.createSale(name, SaleRules.none());
        sale.load(Map.of("BOOT", 5L));
        sale.buy(Order.of("first", "ann", "BOOT", 2));
        return sale;
    }

    /** Lets a shell split the first command that the page shows, and runs it. */
    private void runRecovery() throws IOException {
        String command = page.find("alerts").findElement(By.tagName("pre")).getText();
        List<String> words = Browser.inShell("latchkey() { printf '%s\\n' \"$@\"; }; " + command, Map.of())
                .lines()
                .toList();
        assertThat(Cli.run(words.toArray(), "--redis", redis.url())).matches(run -> run.code() <= 1);
    }
}
