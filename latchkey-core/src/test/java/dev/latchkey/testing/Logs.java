package dev.latchkey.testing;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;

/** Records what this JVM logs while it is open. Tests run side by side, so look for a text of your own. */
public final class Logs implements AutoCloseable {
    private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    private final Deque<Line> events = new ConcurrentLinkedDeque<>();
    private final AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
            boolean warning = event.getLevel().isGreaterOrEqual(Level.WARN)
                    && event.getLoggerName().startsWith("dev.latchkey");
            events.add(new Line(
                    warning, event.getFormattedMessage(), ThrowableProxyUtil.asString(event.getThrowableProxy())));
        }
    };

    /** Only text: an event would keep its arguments alive, and other tests check that names are collected. */
    private record Line(boolean ownWarning, String message, String trace) {}

    public Logs() {
        appender.start();
        root.addAppender(appender);
    }

    /** The library's own warnings that mention the text. */
    public List<String> warningsAbout(String text) {
        return events.stream()
                .filter(Line::ownWarning)
                .map(Line::message)
                .filter(message -> message.contains(text))
                .toList();
    }

    /** Every logger's messages and stack traces. */
    public String everything() {
        return events.stream().map(line -> line.message() + line.trace()).collect(Collectors.joining("\n"));
    }

    @Override
    public void close() {
        root.detachAppender(appender);
    }
}
