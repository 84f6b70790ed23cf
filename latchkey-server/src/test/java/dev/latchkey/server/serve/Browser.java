package dev.latchkey.server.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.StaleElementReferenceException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** One Chromium for all the console's tests. A test fails if a script did. Screenshots go to {@code target/screenshots}. */
final class Browser implements BeforeEachCallback, AfterEachCallback {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    /** A name that is markup in a page and a command in a shell. */
    static final String MARKUP = "<img src=x onerror=alert(1)><b>靴</b> '$(exit)";

    enum Screen {
        DESKTOP(1280, 800),
        PHONE(320, 640);

        final int width;
        final int height;

        Screen(int width, int height) {
            this.width = width;
            this.height = height;
        }
    }

    private record Running(ChromeDriver driver) implements AutoCloseable {
        @Override
        public void close() {
            driver.quit();
        }
    }

    private ChromeDriver driver;
    private Screen screen;

    @Override
    public void beforeEach(ExtensionContext context) {
        driver = context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .computeIfAbsent(Running.class, unused -> start(), Running.class)
                .driver();
        use(Screen.DESKTOP);
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        if (context.getExecutionException().isPresent()) {
            photograph("failed-" + context.getRequiredTestMethod().getName());
        }
        driver.get("about:blank");
        assertThat(driver.manage().logs().get(LogType.BROWSER).getAll())
                .map(LogEntry::getMessage)
                .allMatch(line -> line.contains("Failed to load resource") && !line.contains("/assets/"));
    }

    private static Running start() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        ChromeDriverService service = new ChromeDriverService.Builder()
                .usingDriverExecutable(onPath("chromedriver"))
                .build();
        return new Running(new ChromeDriver(service, options));
    }

    private static File onPath(String program) {
        return Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError(program + " is not on the PATH; .ci/run installs it."));
    }

    ChromeDriver driver() {
        return driver;
    }

    void use(Screen chosen) {
        screen = chosen;
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of(
                        "width", chosen.width,
                        "screenWidth", chosen.width,
                        "height", chosen.height,
                        "screenHeight", chosen.height,
                        "deviceScaleFactor", 1,
                        "mobile", chosen == Screen.PHONE));
    }

    /** Loads the page afresh, as a new tab would, apart from the token. */
    void open(String url) {
        driver.get("about:blank");
        driver.get(url);
    }

    void open(String url, String sale) {
        open(url + "/#sale=" + Client.encoded(sale));
        shows("name", sale);
    }

    WebElement find(String id) {
        return driver.findElement(By.id(id));
    }

    /** Returns what is visible of it. */
    String text(String id) {
        return find(id).getText().replaceAll("\\s+", " ");
    }

    void shows(String id, String... texts) {
        eventually(() -> assertThat(text(id)).contains(texts));
    }

    void hides(String id) {
        eventually(() -> assertThat(find(id).isDisplayed()).as(id).isFalse());
    }

    void eventually(ThrowingRunnable check) {
        await().atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .ignoreException(StaleElementReferenceException.class)
                .untilAsserted(check);
    }

    /** Clicks the first that matches, clear of the header. */
    void click(String selector) {
        eventually(() -> {
            List<WebElement> found = driver.findElements(By.cssSelector(selector));
            assertThat(found).as(selector).isNotEmpty().first().matches(WebElement::isDisplayed);
            driver.executeScript("arguments[0].scrollIntoView({block: 'center'})", found.get(0));
            found.get(0).click();
        });
    }

    /** Replaces a field's text in one piece, as a paste does. */
    void paste(String id, String text) {
        driver.executeScript("arguments[0].focus(); arguments[0].select()", find(id));
        driver.executeCdpCommand("Input.insertText", Map.of("text", text));
    }

    void submit(String id, String text) {
        paste(id, text);
        press(Keys.ENTER);
    }

    void press(Keys key) {
        focused().sendKeys(key);
    }

    WebElement focused() {
        return driver.switchTo().activeElement();
    }

    boolean isInView(String id) {
        return (Boolean) driver.executeScript("""
                const box = arguments[0].getBoundingClientRect();
                return arguments[0].contains(document.elementFromPoint(box.left + box.width / 2, box.top + 8))""", find(id));
    }

    void scrollToEnd() {
        assertThat((Number) driver.executeScript("scrollTo(0, 1e6); return scrollY"))
                .matches(scrolled -> scrolled.intValue() > 0);
    }

    /** Checks and photographs the page on both screens: the desktop in the light colours, and the phone in the dark. */
    void inspect(String name) throws IOException {
        Screen before = screen;
        if (!(Boolean) driver.executeScript("return 'axe' in window")) {
            driver.executeScript(resource("/axe.min.js"));
        }
        for (Screen each : Screen.values()) {
            use(each);
            useColours(each == Screen.PHONE ? "dark" : "light");
            driver.executeAsyncScript(
                    "scrollTo(0, 0); requestAnimationFrame(() => requestAnimationFrame(arguments[0]))");
            photograph(name + "-" + each.name().toLowerCase(Locale.ROOT));
            assertThat((List<?>) driver.executeAsyncScript(resource("page-faults.js")))
                    .as("%s on a %s", name, each)
                    .isEmpty();
        }
        assertThat(driver.findElements(By.cssSelector("main img, main b, dialog img, select img")))
                .isEmpty();
        useColours("light");
        use(before);
    }

    private void useColours(String scheme) {
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
    }

    /** Takes the whole page. */
    private void photograph(String name) throws IOException {
        Object height = driver.executeScript("return document.documentElement.scrollHeight");
        Map<String, Object> whole = Map.of("x", 0, "y", 0, "width", screen.width, "height", height, "scale", 1);
        Object png = driver.executeCdpCommand(
                        "Page.captureScreenshot", Map.of("captureBeyondViewport", true, "clip", whole))
                .get("data");
        Files.write(
                Files.createDirectories(Path.of("target/screenshots")).resolve(name + ".png"),
                OutputType.BYTES.convertFromBase64Png((String) png));
    }

    private static String resource(String name) throws IOException {
        try (InputStream in = Browser.class.getResourceAsStream(name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    /** Runs commands that the page shows, and returns what they print. */
    static String inShell(String commands, Map<String, String> variables) throws IOException {
        ProcessBuilder shell = new ProcessBuilder("sh", "-c", commands).redirectErrorStream(true);
        shell.environment().put("no_proxy", "*");
        shell.environment().putAll(variables);
        return new String(shell.start().getInputStream().readAllBytes(), UTF_8);
    }
}
