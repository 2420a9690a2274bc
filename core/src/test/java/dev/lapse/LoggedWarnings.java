package dev.lapse;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects what the cache logs, and keeps it from the console, until it is closed. */
public final class LoggedWarnings implements AutoCloseable {
    private final Logger logger = Logger.getLogger("dev.lapse");
    private final Queue<LogRecord> records = new ConcurrentLinkedQueue<>();

    public LoggedWarnings() {
        logger.setFilter(record -> !records.add(record));
    }

    public List<String> messages() {
        return records.stream().map(LogRecord::getMessage).toList();
    }

    public List<Throwable> failures() {
        return records.stream().map(LogRecord::getThrown).toList();
    }

    @Override
    public void close() {
        logger.setFilter(null);
    }
}
