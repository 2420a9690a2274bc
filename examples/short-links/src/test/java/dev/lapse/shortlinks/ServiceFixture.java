package dev.lapse.shortlinks;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each test against a new service with a fake clock and no sweeper, on each kind of database. */
@ParameterizedClass(name = "{0}")
@MethodSource("dev.lapse.shortlinks.TestDatabase#kindsForRequests")
abstract class ServiceFixture {
    static final long HOUR = 3_600_000;

    @Parameter
    String kind;

    final AtomicLong now = new AtomicLong();
    final AtomicInteger statements = new AtomicInteger();

    /** Runs once, just after the service's next SQL statement has finished. */
    final AtomicReference<Runnable> afterNextStatement = new AtomicReference<>();

    TestDatabase database;
    HikariDataSource pool;
    Service service;
    Client ada;

    @BeforeEach
    void start(@TempDir Path folder) throws SQLException, IOException {
        database = new TestDatabase(kind, folder);
        restart(1000, Duration.ZERO);
    }

    void restart(long cacheSize, Duration sweepInterval) {
        if (service != null) {
            service.close();
            pool.close();
        }
        pool = Service.connect(database.url);
        service = new Service(instrumentedPool(), () -> Instant.ofEpochMilli(now.get()), 0, cacheSize, sweepInterval);
        ada = ada == null ? Client.newOwner(service.address()) : new Client(service.address(), ada.token());
    }

    DataSource instrumentedPool() {
        return intercept(
                DataSource.class,
                pool,
                (method, result) -> method.equals("getConnection")
                        ? intercept(Connection.class, (Connection) result, this::afterCall)
                        : result);
    }

    private Object afterCall(String method, Object result) {
        if (method.equals("close")) {
            statements.incrementAndGet();
            Optional.ofNullable(afterNextStatement.getAndSet(null)).ifPresent(Runnable::run);
        }
        return result;
    }

    private static <T> T intercept(Class<T> type, T target, BiFunction<String, Object, Object> after) {
        return type.cast(Proxy.newProxyInstance(
                ServiceFixture.class.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    try {
                        return after.apply(method.getName(), method.invoke(target, arguments));
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }

    int statusAt(long time, String code) {
        now.set(time);
        return ada.get("/" + code).status();
    }

    List<String> storedCodes() throws SQLException {
        return database.run("SELECT code FROM links");
    }

    @AfterEach
    void stop() throws SQLException {
        service.close();
        pool.close();
        database.close();
    }
}
