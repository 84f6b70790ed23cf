package dev.latchkey.testing;

import org.junit.platform.launcher.LauncherSession;
import org.junit.platform.launcher.LauncherSessionListener;
import org.slf4j.LoggerFactory;

/** Starts logging before any test. While one thread starts it, SLF4J gives the others stand-ins that Logs cannot tap. */
public final class LoggingStarter implements LauncherSessionListener {
    @Override
    public void launcherSessionOpened(LauncherSession session) {
        LoggerFactory.getILoggerFactory();
    }
}
