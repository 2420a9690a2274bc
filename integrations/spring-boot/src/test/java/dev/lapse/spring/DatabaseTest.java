package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.LockModeType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** Tests the rules for transactions with JPA on H2. A row's version only grows, except in what is rolled back. */
@Tag("long")
class DatabaseTest extends ApplicationFixture {
    private static final int ROWS = 3;
    private static final long UNCOMMITTED = -1;

    private Books books;
    private Map<Object, Object> entries;
    private EntityManager entities;
    private PlatformTransactionManager transactions;
    private DataSource database;

    @Entity(name = "Stock")
    static class Stock {
        @Id
        int id;

        long version;
    }

    static class Database {
        @Bean
        EmbeddedDatabase database() {
            EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .build();
            new JdbcTemplate(database).execute("set default_lock_timeout 60000");
            return database;
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource database) {
            var factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(database);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(PersistenceManagedTypes.of(Stock.class.getName()));
            factory.setJpaPropertyMap(
                    Map.of("hibernate.hbm2ddl.auto", "create", "hibernate.cache.use_second_level_cache", "false"));
            return factory;
        }

        @Bean
        PlatformTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    @BeforeEach
    void startDatabase() {
        var context = start(app(MinimalApp.class, Books.class, Database.class));
        books = context.getBean(Books.class);
        entries = nativeCache(context.getBean(CacheManager.class), "books").asMap();
        entities = SharedEntityManagerCreator.createSharedEntityManager(context.getBean(EntityManagerFactory.class));
        transactions = context.getBean(PlatformTransactionManager.class);
        database = context.getBean(DataSource.class);
        writing(status -> {
            for (int id = 0; id < ROWS; id++) {
                Stock row = new Stock();
                row.id = id;
                entities.persist(row);
            }
        });
    }

    private void writing(Consumer<TransactionStatus> work) {
        new TransactionTemplate(transactions).executeWithoutResult(work);
    }

    private void repeatableRead(boolean isReadOnly, Runnable work) {
        TransactionTemplate template = new TransactionTemplate(transactions);
        template.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
        template.setReadOnly(isReadOnly);
        template.executeWithoutResult(status -> work.run());
    }

    private long row(int id) {
        return entities.find(Stock.class, id).version;
    }

    private long read(Kind kind, int id) {
        return unchecked(() -> (long) kind.call(books, "" + id, () -> {
            long version = row(id);
            LockSupport.parkNanos(1);
            return version;
        }));
    }

    private long write(int id, boolean commits, boolean puts) {
        Stock row = entities.find(Stock.class, id, LockModeType.PESSIMISTIC_WRITE);
        row.version = commits ? row.version + 1 : UNCOMMITTED;
        entities.flush();
        if (puts) {
            books.put("" + id, row.version);
        } else {
            books.evict("" + id);
        }
        return row.version;
    }

    private static <T> T unchecked(Callable<T> call) {
        try {
            return call.call();
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "SYNC"})
    void oldRowOfARepeatableReadIsNotCached(Kind kind) {
        for (boolean isReadOnly : new boolean[] {true, false}) {
            long before = row(0);
            repeatableRead(isReadOnly, () -> {
                row(0);
                entities.clear();
                CompletableFuture.runAsync(() -> writing(status -> write(0, true, false)))
                        .join();
                assertThat(read(kind, 0)).isEqualTo(before);
            });
            assertThat(entries).isEmpty();
        }
    }

    @Test
    void changeBeforeTheBeginningDoesNotCount() {
        CompletableFuture.runAsync(() -> writing(status -> write(0, true, false)))
                .join();
        repeatableRead(false, () -> read(Kind.PLAIN, 0));
        assertThat(entries).containsEntry("0", 1L);
    }

    @Test
    void innerTransactionIsAnotherTransaction() {
        TransactionTemplate inner = new TransactionTemplate(transactions);
        inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        writing(outer -> {
            write(0, false, true);
            read(Kind.PLAIN, 1);
            inner.executeWithoutResult(status -> {
                assertThat(read(Kind.PLAIN, 0)).isZero();
                write(1, true, true);
            });
            assertThat(read(Kind.PLAIN, 0)).isEqualTo(UNCOMMITTED);
            assertThat(read(Kind.PLAIN, 1)).isEqualTo(1);
            outer.setRollbackOnly();
        });
        assertThat(entries).isEqualTo(Map.of("1", 1L));
    }

    @Test
    void rollbackToASavepointTurnsPutsIntoEvictions() {
        books.put("0", 0L);
        JdbcTemplate sql = new JdbcTemplate(database);
        new TransactionTemplate(new DataSourceTransactionManager(database)).executeWithoutResult(status -> {
            Object savepoint = status.createSavepoint();
            sql.update("update Stock set version = -1");
            books.put("0", UNCOMMITTED);
            status.rollbackToSavepoint(savepoint);
            assertThat(unchecked(() ->
                            books.plain("0", () -> sql.queryForObject("select max(version) from Stock", Long.class))))
                    .isEqualTo(0L);
        });
        assertThat(entries).isEmpty();
    }

    /** The model is each row's last version whose transaction has returned. */
    @ParameterizedTest
    @ValueSource(ints = {4, 64})
    void noThreadReadsAVersionThatIsOutdatedOrUncommitted(int threads) throws Exception {
        AtomicLongArray committed = new AtomicLongArray(ROWS);
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        List<Future<?>> workers = new ArrayList<>();
        for (int thread = 0; thread < threads; thread++) {
            Random random = new Random(thread);
            workers.add(pool.submit(() -> {
                for (int step = 0; step < 3200 / threads; step++) {
                    takeRandomStep(random, committed);
                }
            }));
        }
        pool.shutdown();
        for (Future<?> worker : workers) {
            worker.get();
        }
        for (int id = 0; id < ROWS; id++) {
            assertThat(read(Kind.PLAIN, id)).isEqualTo(committed.get(id));
        }
    }

    private void takeRandomStep(Random random, AtomicLongArray committed) {
        int id = random.nextInt(ROWS);
        Kind kind = random.nextBoolean() ? Kind.PLAIN : Kind.SYNC;
        long least = committed.get(id);
        switch (random.nextInt(4)) {
            case 0 -> {
                boolean commits = random.nextInt(3) != 0;
                long written = new TransactionTemplate(transactions).execute(status -> {
                    long version = write(id, commits, random.nextBoolean());
                    assertThat(read(kind, id)).isEqualTo(version);
                    if (!commits) {
                        status.setRollbackOnly();
                    }
                    return version;
                });
                committed.accumulateAndGet(id, written, Math::max);
            }
            case 1 ->
                repeatableRead(random.nextBoolean(), () -> {
                    row(id);
                    LockSupport.parkNanos(1);
                    assertThat(read(kind, id)).isGreaterThanOrEqualTo(least);
                });
            default -> assertThat(read(kind, id)).isGreaterThanOrEqualTo(least);
        }
    }
}
