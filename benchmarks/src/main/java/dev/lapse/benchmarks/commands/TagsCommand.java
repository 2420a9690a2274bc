package dev.lapse.benchmarks.commands;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.lapse.Cache;
import dev.lapse.benchmarks.harness.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;

/** The paired comparison of listing one owner's entries. */
@Command(name = "tags", description = "Compares listing 10 tagged entries among 500,000 with scanning Caffeine.")
public final class TagsCommand extends ReportingCommand {
    private static final int ENTRIES = 500_000;
    private static final int EACH = 10;
    private static final Integer OWNER = 7;

    @Override
    protected void run() {
        Cache<Long, Integer> lapse = Cache.<Long, Integer>builder()
                .maximumSize(ENTRIES)
                .defaultTtl(Duration.ofHours(1))
                .tags((key, owner) -> List.of(owner))
                .build();
        var caffeine = Caffeine.newBuilder()
                .maximumSize(ENTRIES)
                .expireAfterWrite(Duration.ofHours(1))
                .executor(Runnable::run)
                .<Long, Integer>build();
        Long[] keys = Workload.keys(ENTRIES);
        for (int i = 0; i < ENTRIES; i++) {
            lapse.set(keys[i], i / EACH);
            caffeine.put(keys[i], i / EACH);
        }
        TimedQuery.compare(
                this,
                List.of(
                        new TimedQuery(
                                "Lapse, entries of a tag",
                                () -> lapse.tagged(OWNER).entries().size(),
                                EACH),
                        new TimedQuery(
                                "Lapse, count of a tag",
                                () -> lapse.tagged(OWNER).count(),
                                EACH),
                        new TimedQuery(
                                "Caffeine, scan",
                                () -> caffeine.asMap().entrySet().stream()
                                        .filter(entry -> entry.getValue().equals(OWNER))
                                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue))
                                        .size(),
                                EACH)));
    }
}
