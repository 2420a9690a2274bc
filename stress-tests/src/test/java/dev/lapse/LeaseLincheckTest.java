package dev.lapse;

import static dev.lapse.CacheFixture.A;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Leases on one key with three threads. An operation that uses a value returns the releases that it saw on the value,
 * which must be none. Validation checks that each value that has left has been released once.
 */
@Tag("long")
class LeaseLincheckTest {
    private final Scenarios scenarios = new Scenarios(Subject.class, Model.class);

    public static class Model {
        public void set() {}

        public void remove() {}

        public int use() {
            return 0;
        }

        public int useAndWriteAgain() {
            return 0;
        }

        public int loadAndUse() {
            return 0;
        }
    }

    public static class Subject {
        /** The executor runs nothing, so that no thread but Lincheck's takes part. Callers run the releases. */
        private final ReleaseFixture fixture = new ReleaseFixture(builder -> builder.executor(task -> {}));

        private final Queue<Resource> values = new ConcurrentLinkedQueue<>();

        private Resource newValue() {
            Resource value = new Resource();
            values.add(value);
            return value;
        }

        @Operation
        public void set() {
            fixture.cache.set(A, newValue());
        }

        @Operation
        public void remove() {
            fixture.cache.remove(A);
            CacheFixture.store(fixture.cache).releasesOf(A).finishReleases(A, Long.MAX_VALUE);
        }

        @Operation
        public int use() {
            try (Lease<Resource> lease = fixture.cache.lease(A)) {
                return lease == null ? 0 : lease.value().releases();
            }
        }

        @Operation
        public int useAndWriteAgain() {
            try (Lease<Resource> lease = fixture.cache.lease(A)) {
                if (lease == null) {
                    return 0;
                }
                fixture.cache.set(A, lease.value());
                return lease.value().releases();
            }
        }

        @Operation
        public int loadAndUse() {
            try (Lease<Resource> lease = fixture.cache.lease(A, key -> newValue())) {
                return lease.value().releases();
            }
        }

        @Validate
        public void validate() {
            Resource cached = fixture.cache.peek(A);
            for (Resource value : values) {
                int releases = fixture.releasesOf(value);
                if (releases != (value == cached ? 0 : 1)) {
                    throw new IllegalStateException((value == cached ? "the cached value" : "a value that left")
                            + " has releases: " + releases);
                }
            }
        }
    }

    @Test
    void twoLeasesRaceARemoval() {
        scenarios.check("set | use | useAndWriteAgain | remove |");
    }

    @Test
    void twoLeasesOnALoadRaceAWrite() {
        scenarios.check("| loadAndUse | loadAndUse | set |");
    }
}
