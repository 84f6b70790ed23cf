package dev.latchkey.server.console;

import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/**
 * Registers the console. Its page polls one call under {@code /console} for each panel, so that a long scan holds up no
 * other. A sale is named in the query, because a browser cannot put {@code ..} in a path.
 */
@Configuration(proxyBeanMethods = false)
@Import({ConsolePageController.class, SalesController.class, PanelsController.class, ActionsController.class})
public final class ConsoleConfiguration {
    ConsoleConfiguration() {}
}
