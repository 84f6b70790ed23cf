package dev.latchkey.lab.race;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.By;
import org.openqa.selenium.Rectangle;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.springframework.core.io.ClassPathResource;

/** The report of a made-up race in Chromium. It leaves screenshots in {@code target/screenshots}. */
@Tag("full")
class HtmlReportTest {
    private static final int SCREEN_HEIGHT = 800;
    private static final int LEAST_FONT_PIXELS = 12;

    private static ChromeDriver browser;

    @TempDir
    Path folder;

    @BeforeAll
    static void startBrowser() {
        ChromeOptions options = new ChromeOptions().setBinary(program("chromium"));
        options.addArguments("--headless", "--disable-background-networking", "--disable-component-update");
        // Chromium's sandbox does not start as root, which CI is.
        options.addArguments(System.getProperty("user.name").equals("root") ? List.of("--no-sandbox") : List.of());
        var driver = new ChromeDriverService.Builder().usingDriverExecutable(program("chromedriver"));
        browser = new ChromeDriver(driver.build(), options);
    }

    @AfterAll
    static void stopBrowser() {
        browser.quit();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            desktop      | 1280 | light | calm,slow,frozen
            desktop-all  | 1280 | dark  | all
            phone        |  320 | light | calm,slow,frozen
            phone-all    |  360 | dark  | all
            """)
    void itReadsFromTopToBottomAndMeetsWcagAa(String name, int width, String scheme, String scenarios)
            throws IOException {
        ResultTable table = MadeUpRace.of(scenarios.split(",", -1));
        open(table, width, scheme);
        photograph(name);

        assertThat(browser.findElement(By.id("scenarios")).getText())
                .containsSubsequence(table.plan().scenarios().stream()
                        .flatMap(scenario -> Stream.of(scenario.toString(), scenario.description()))
                        .toList());
        Rectangle definitions = browser.findElement(By.id("scenarios")).getRect();
        assertThat(browser.findElement(By.tagName("table")).getRect().getY())
                .isGreaterThan(definitions.getY() + definitions.getHeight());
        assertThat(browser.findElement(By.id("stale-write")).getText()).contains("400 units", "200 too many");

        browser.executeScript("document.querySelectorAll('details').forEach(it => it.open = true)");
        assertThat(unreadableCells(width)).isEmpty();
        assertThat((Long) browser.executeScript("return document.documentElement.scrollWidth"))
                .isLessThanOrEqualTo(width);
        assertThat(wcagViolations()).isEmpty();
    }

    private void open(ResultTable table, int width, String scheme) throws IOException {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of(
                        "width",
                        width,
                        "height",
                        SCREEN_HEIGHT,
                        "deviceScaleFactor",
                        1,
                        "mobile",
                        width < SCREEN_HEIGHT));
        browser.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
        browser.manage().timeouts().scriptTimeout(Duration.ofMinutes(2));
        Path page = Files.writeString(folder.resolve("report.html"), new HtmlReport(table).html());
        browser.get(page.toUri().toString());
    }

    /** Returns the texts that are off the screen or too small, and the figures that take more than one line. */
    private static List<?> unreadableCells(int width) {
        return (List<?>) requireNonNull(browser.executeScript("""
                const [width, leastFont] = arguments;
                return [...document.querySelectorAll('th, td')].filter(cell => {
                  const text = document.createRange();
                  text.selectNodeContents(cell);
                  return text.getBoundingClientRect().right > width
                      || parseFloat(getComputedStyle(cell).fontSize) < leastFont
                      || (cell.matches('td:not(.words)') && text.getClientRects().length > 1);
                }).map(cell => cell.textContent);
                """, width, LEAST_FONT_PIXELS));
    }

    /** Runs axe-core's rules for WCAG A and AA, contrast among them. Only the first timelines stay open, to save time. */
    private static List<?> wcagViolations() throws IOException {
        browser.executeScript(new ClassPathResource("axe.min.js").getContentAsString(UTF_8));
        return (List<?>) requireNonNull(browser.executeScript("""
                document.querySelectorAll('details:nth-of-type(n+3)').forEach(it => it.open = false);
                return axe.run({runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa']}).then(found =>
                    found.violations.map(it => it.id + ': ' + it.nodes[0].html));
                """));
    }

    private static void photograph(String name) throws IOException {
        Object png = browser.executeCdpCommand("Page.captureScreenshot", Map.of("captureBeyondViewport", true))
                .get("data");
        Path screenshots = Files.createDirectories(Path.of("target", "screenshots"));
        Files.write(
                screenshots.resolve("race-" + name + ".png"),
                Base64.getDecoder().decode((String) png));
    }

    private static File program(String name) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(folder -> new File(folder, name))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError("Install " + name + ", as .ci/run does."));
    }
}
