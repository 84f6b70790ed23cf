package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Services.ADMIN_TOKEN;
import static dev.latchkey.server.serve.Services.ORDER_TOKEN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.http.Role;
import dev.latchkey.server.http.TokenSource;
import dev.latchkey.server.http.Tokens;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.logging.LogType;
import tools.jackson.databind.JsonNode;

/** Who gets into the console, in Chromium, and what another site's page can do. */
@Tag("full")
@StartsService
class ConsoleAccessTest {
    private static final String OTHER_SITES_CALLS = """
            const [service, done] = arguments;
            const body = '{"id": "theirs", "sku": "BOOT-42", "units": 5}';
            const headers = {'Content-Type': 'application/json'};
            const urls = ['pause?sale=sample', 'resume?sale=paused', 'restock?sale=sample'].map(call => `${service}/console/${call}`);
            const byForm = (action) => new Promise((loaded) => {
              const frame = document.body.appendChild(Object.assign(document.createElement('iframe'), {name: action}));
              frame.onload = loaded;
              document.body.appendChild(Object.assign(document.createElement('form'), {method: 'POST', action, target: action})).submit();
            });
            Promise.allSettled(urls.flatMap((url) => {
              const sent = {method: 'POST', credentials: 'include', body: url.includes('restock') ? body : undefined};
              return [fetch(url, {...sent, headers}), fetch(url, {...sent, headers, mode: 'no-cors'}), byForm(url)];
            })).then(() => done());""";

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
    void itAsksForTheAdminTokenWhichNoOtherSiteCanUseAndSigningOutForgetsIt() throws IOException {
        open(Services.TOKENS);
        page.shows("sign-in", "LATCHKEY_ADMIN_TOKEN");
        page.submit("token", ORDER_TOKEN);
        page.shows("sign-in", "not the admin token");
        page.inspect("sign-in");
        page.submit("token", ADMIN_TOKEN);
        loadTheSample(Map.of("LATCHKEY_ADMIN_TOKEN", ADMIN_TOKEN));

        assertOtherSiteChangesNothing();

        page.open(service.url(), "sample");
        page.shows("orders", "ann");
        page.inspect("signed-in");
        page.click("#sign-out");
        page.shows("sign-in", "Sign in");
        assertThat(page.driver().getPageSource()).doesNotContain("order-1");
        assertThat(page.driver().executeScript("return sessionStorage.length + localStorage.length"))
                .isEqualTo(0L);
    }

    @Test
    void withATokenFileTheHintAndTheSampleNameNoVariable() throws IOException {
        Path file = Files.writeString(folder.resolve("ann's $token"), ADMIN_TOKEN + "\n");
        open(Tokens.NONE.with(new TokenSource(Role.ADMIN, Optional.of(file)), ADMIN_TOKEN));

        page.shows("sign-in", "--admin-token-file");
        assertThat(page.text("sign-in")).doesNotContain("LATCHKEY_");
        new Client(service.url()).get("/console/access").is("{'adminToken': 'FILE'}");
        page.submit("token", ADMIN_TOKEN);
        page.shows("empty", "No sale yet");
        page.inspect("empty");
        loadTheSample(Map.of());
    }

    @Test
    void withOnlyAnOrderTokenItSaysHowToGetAnAdminToken() throws IOException {
        open(Tokens.NONE.with(new TokenSource(Role.SHOP, Optional.empty()), ORDER_TOKEN));

        page.shows("no-admin", "has no admin token", "LATCHKEY_ADMIN_TOKEN", "--admin-token-file");
        page.hides("sign-in");
        page.inspect("no-admin-token");
    }

    @Test
    void withNoTokenAnotherSiteStillCannotPauseResumeOrRestock() throws IOException {
        open(Tokens.NONE);
        loadTheSample(Map.of());
        page.hides("sign-out");
        for (String body : List.of("{'id': 'a', 'sku': 'BOOT-42', 'units': -1}", "{'sku': 'BOOT-42', 'units': 1}")) {
            new Client(service.url()).post("/console/restock?sale=sample", body).problem(400, "INVALID_REQUEST");
        }

        assertOtherSiteChangesNothing();
    }

    private void open(Tokens tokens) {
        service = Services.start(folder, tokens, 256, Optional.of(redis.url()), false);
        page.open(service.url());
    }

    private void loadTheSample(Map<String, String> variables) throws IOException {
        page.shows("empty", "No sale yet");
        String commands = page.find("sample").getText();
        assertThat(commands).doesNotContain(ADMIN_TOKEN);
        assertThat(Browser.inShell(commands, variables)).contains("ACCEPTED");
        page.shows("available", "389");
        page.shows("orders", "order-1", "ann", "1 × BOOT-42", "Sold");
    }

    /** The other site is on another port of this machine, under the service's host name and under another. */
    private void assertOtherSiteChangesNothing() throws IOException {
        Client admin = new Client(service.url()).bearing(ADMIN_TOKEN);
        admin.put("/v1/sales/paused", "{}").ok();
        JsonNode paused = admin.post("/v1/sales/paused/pause").ok();
        JsonNode sample = admin.get("/v1/sales/sample").ok();
        HttpServer site = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        site.createContext("/", exchange -> {
            exchange.getResponseHeaders().set("Content-Type", "text/html");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("<title>Another site</title>".getBytes(UTF_8));
            exchange.close();
        });
        site.start();
        try {
            for (String host : List.of("127.0.0.1", "localhost")) {
                page.open("http://" + host + ":" + site.getAddress().getPort());
                page.driver().executeAsyncScript(OTHER_SITES_CALLS, service.url());
            }
        } finally {
            site.stop(0);
        }

        assertThat(admin.get("/v1/sales/paused").ok()).isEqualTo(paused);
        assertThat(admin.get("/v1/sales/sample").ok()).isEqualTo(sample);
        assertThat(page.driver().manage().logs().get(LogType.BROWSER).getAll())
                .anyMatch(entry -> entry.getMessage().matches(".*/console/pause.* status of 40[13].*"));
        assertThat(admin.get("/").header("Content-Security-Policy")).contains("frame-ancestors 'none'");
    }
}
