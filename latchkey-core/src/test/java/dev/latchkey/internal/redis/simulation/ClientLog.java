package dev.latchkey.internal.redis.simulation;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.turbo.TurboFilter;
import ch.qos.logback.core.spi.FilterReply;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;

/** Silences the client's log on this thread alone, and takes an error in it for a failed check. */
final class ClientLog extends TurboFilter implements AutoCloseable {
    private final LoggerContext logback = (LoggerContext) LoggerFactory.getILoggerFactory();
    private final Thread thread = Thread.currentThread();
    private final World world;

    ClientLog(World world) {
        this.world = world;
        start();
        logback.addTurboFilter(this);
    }

    @Override
    public FilterReply decide(
            Marker marker, Logger logger, Level level, String format, Object[] values, Throwable error) {
        if (!Thread.currentThread().equals(thread)) {
            return FilterReply.NEUTRAL;
        }
        world.check(!Level.ERROR.equals(level), "the client logs no error", error);
        return FilterReply.DENY;
    }

    @Override
    public void close() {
        logback.getTurboFilterList().remove(this);
    }
}
