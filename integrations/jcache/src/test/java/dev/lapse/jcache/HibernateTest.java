package dev.lapse.jcache;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.persistence.Cacheable;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.io.IOException;
import java.io.StringReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import javax.cache.CacheManager;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.hibernate.cache.jcache.internal.JCacheRegionFactory;
import org.hibernate.cfg.Configuration;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Hibernate on H2, set up with the lines that the docs give. */
@Timeout(120)
class HibernateTest {
    private static final String TIMESTAMPS = "default-update-timestamps-region";

    private SessionFactory sessions;
    private URLClassLoader withSettings;

    @Entity(name = "Book")
    @Cacheable
    @org.hibernate.annotations.Cache(usage = CacheConcurrencyStrategy.READ_WRITE, region = "books")
    static class Book {
        @Id
        long id;

        int edition;

        @ElementCollection
        @org.hibernate.annotations.Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
        Set<String> tags = new HashSet<>();
    }

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        List<String> blocks = Pattern.compile("```properties\\R(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("../../docs/jcache.md")))
                .results()
                .map(block -> block.group(1))
                .toList();
        Properties pasted = new Properties();
        pasted.load(new StringReader(blocks.get(0)));
        Files.writeString(folder.resolve("lapse.properties"), blocks.get(1));
        withSettings = new URLClassLoader(
                new URL[] {folder.toUri().toURL()}, getClass().getClassLoader());
        Thread.currentThread().setContextClassLoader(withSettings);
        try {
            sessions = new Configuration()
                    .addProperties(pasted)
                    .addAnnotatedClass(Book.class)
                    .setProperty("jakarta.persistence.jdbc.url", "jdbc:h2:mem:" + UUID.randomUUID())
                    .setProperty("hibernate.hbm2ddl.auto", "create")
                    .setProperty("hibernate.generate_statistics", "true")
                    .buildSessionFactory();
        } finally {
            Thread.currentThread().setContextClassLoader(withSettings.getParent());
        }
        sessions.inTransaction(session -> {
            Book book = new Book();
            book.tags.add("novel");
            session.persist(book);
        });
        sessions.getCache().evictAllRegions();
    }

    @AfterEach
    void stop() throws IOException {
        sessions.close();
        withSettings.close();
    }

    /** Reads through the entity cache, the collection cache and the query cache. */
    private String read() {
        return sessions.fromTransaction(session -> {
            Book book = session.find(Book.class, 0L);
            long later = session.createSelectionQuery("select count(*) from Book where edition > 0", Long.class)
                    .setCacheable(true)
                    .getSingleResult();
            return book.edition + " " + new TreeSet<>(book.tags) + " " + later;
        });
    }

    private long statementsOfARead() {
        sessions.getStatistics().clear();
        assertThat(read()).isEqualTo("0 [novel] 0");
        return sessions.getStatistics().getPrepareStatementCount();
    }

    @Test
    void secondReadMakesNoSql() {
        assertThat(statementsOfARead()).isEqualTo(3);
        assertThat(statementsOfARead()).isZero();
    }

    @Test
    void updateIsNeverReadStale() throws Exception {
        read();
        sessions.inTransaction(session -> session.find(Book.class, 0L).tags.add("classic"));
        AtomicInteger committed = new AtomicInteger();
        CompletableFuture<Void> reader = CompletableFuture.runAsync(() -> {
            for (int least = 0; least < 200; least = committed.get()) {
                int seen = sessions.fromTransaction(session -> session.find(Book.class, 0L).edition);
                assertThat(seen).isGreaterThanOrEqualTo(least);
            }
        });
        try {
            for (int edition = 1; edition <= 200; edition++) {
                sessions.inTransaction(session -> session.find(Book.class, 0L).edition++);
                committed.set(edition);
                assertThat(read()).isEqualTo(edition + " [classic, novel] 1");
            }
        } finally {
            committed.set(200);
            reader.get();
        }
    }

    @Test
    void timestampsTakeNoneOfTheDefaultLimits() throws Exception {
        sessions.inTransaction(session -> session.find(Book.class, 0L).edition++);
        CacheManager manager = ((JCacheRegionFactory) sessions.unwrap(SessionFactoryImplementor.class)
                        .getCache()
                        .getRegionFactory())
                .getCacheManager();
        assertThat(ManagerFixture.store(manager.getCache("default-query-results-region"))
                        .maximum())
                .isEqualTo(20_000);
        @SuppressWarnings("unchecked")
        dev.lapse.Cache<Object, Object> timestamps =
                manager.getCache(TIMESTAMPS).unwrap(dev.lapse.Cache.class);
        assertThat(timestamps.maximum()).isEqualTo(Long.MAX_VALUE);
        assertThat(timestamps.asMap().keySet())
                .isNotEmpty()
                .allSatisfy(
                        table -> assertThat(timestamps.entry(table).deadline()).isEqualTo(Instant.MAX));
    }
}
