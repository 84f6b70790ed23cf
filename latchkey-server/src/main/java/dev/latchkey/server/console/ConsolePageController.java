package dev.latchkey.server.console;

import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Problem.Code;
import dev.latchkey.server.http.Role;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.http.CacheControl;
import org.springframework.http.MediaType;
import org.springframework.http.MediaTypeFactory;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** The page and its files. They hold no data, so they need no token; the page asks for one. */
@RestController
final class ConsolePageController {
    private static final String UPLOT = "META-INF/resources/webjars/uplot/1.6.30/dist/";
    private static final String POLICY =
            "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    private static final Pattern OWN_FILE = Pattern.compile("[a-z-]+\\.(js|css|svg)");

    private static final Map<String, Resource> LIBRARY_FILES = Map.of(
            "uplot.js", new ClassPathResource(UPLOT + "uPlot.iife.min.js"),
            "uplot.css", new ClassPathResource(UPLOT + "uPlot.min.css"));

    ConsolePageController() {}

    @OpenTo(Role.ANYONE)
    @GetMapping("/")
    ResponseEntity<Resource> page() {
        return send(own("index.html"));
    }

    @OpenTo(Role.ANYONE)
    @GetMapping("/assets/{name}")
    ResponseEntity<Resource> asset(@PathVariable String name) {
        Resource file = LIBRARY_FILES.getOrDefault(name, own(name));
        if (!OWN_FILE.matcher(name).matches() || !file.exists()) {
            throw Code.NO_SUCH_PATH.because("The console has no such file.").raise();
        }
        return send(file);
    }

    private static Resource own(String name) {
        return new ClassPathResource(name, ConsolePageController.class);
    }

    private static ResponseEntity<Resource> send(Resource file) {
        return ResponseEntity.ok()
                .contentType(new MediaType(MediaTypeFactory.getMediaType(file).orElseThrow(), StandardCharsets.UTF_8))
                .cacheControl(CacheControl.noCache())
                .header("Content-Security-Policy", POLICY)
                .header("X-Content-Type-Options", "nosniff")
                .body(file);
    }
}
