package dev.latchkey.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A code block after {@code <!-- from: path -->} quotes that file, whose path starts at the project's root. */
class QuotedCodeTest {
    private static final Path ROOT = Path.of("../..");
    private static final Pattern MARKER =
            Pattern.compile("<!-- from: (\\S+) -->(?:\\s*```\\w*\\R(.*?)```)?", Pattern.DOTALL);

    @Test
    void everyMarkedBlockOccursInItsSource() throws IOException {
        int blocks = 0;
        for (Path page : pages()) {
            Matcher marked = MARKER.matcher(Files.readString(page));
            while (marked.find()) {
                assertThat(marked.group(2))
                        .as("the block after a marker in %s", page)
                        .isNotBlank();
                assertThat(lines(Files.readString(ROOT.resolve(marked.group(1)))))
                        .as("%s, as quoted in %s", marked.group(1), page)
                        .containsSequence(lines(marked.group(2)));
                blocks++;
            }
        }
        assertThat(blocks).isPositive();
    }

    private static List<Path> pages() throws IOException {
        try (Stream<Path> top = Files.list(ROOT);
                Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
            return Stream.concat(top, docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList();
        }
    }

    private static List<String> lines(String code) {
        return code.lines().map(String::strip).toList();
    }
}
