package dev.lapse.engine.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.Lease;
import dev.lapse.Resource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class LeaseTest extends CacheFixture {
    private final Cache<String, Resource> cache = releasing(CacheBuilder::recordStats);
    private final Resource value = new Resource();

    @Test
    void valueIsReleasedWhenItsLastLeaseEndsAndClosingTwiceIsHarmless() {
        cache.set("a", value);
        Lease<Resource> first = cache.lease("a");
        Lease<Resource> second = cache.lease("a");
        cache.close();
        first.close();
        first.close();
        cache.cleanUp();
        assertThat(second.value().releases()).isZero();
        second.close();
        assertThat(value.releases()).isOne();
        second.close();
        assertThat(value.releases()).isOne();
        assertThatIllegalStateException().isThrownBy(second::value);
    }

    @Test
    void leaseKeepsNoValueInTheCache() {
        cache.set("a", value, ms(100));
        cache.set("b", new Resource());
        try (Lease<Resource> a = cache.lease("a");
                Lease<Resource> b = cache.lease("b")) {
            clock.now = 100;
            assertThat(cache.lease("a")).isNull();
            cache.set("c", new Resource(10, Long.MAX_VALUE));
            cache.cleanUp();
            assertThat(cache.asMap()).containsOnlyKeys("c");
            assertThat(a.value().releases() + b.value().releases()).isZero();
        }
    }

    @Test
    void leaseIsAReadInTheStatisticsAndNullForAnAbsentKey() {
        Resource expired = new Resource(1, 0);
        assertThat(cache.lease("a")).isNull();
        assertThat(cache.lease("a", key -> null)).isNull();
        assertThat(cache.lease("a", key -> expired)).isNull();
        cache.lease("a", key -> value).close();
        cache.lease("a", key -> null).close();
        assertThat(List.of(cache.stats().hits(), cache.stats().misses())).containsExactly(1L, 4L);
        assertThat(expired.releases()).isOne();
        assertThat(value.releases()).isZero();
    }

    @Test
    void callersThatShareALoadEachLeaseAValueThatIsNeverStored() throws Exception {
        CompletableFuture<Resource> source = new CompletableFuture<>();
        Call<Lease<Resource>> owner = Call.blocked(() -> cache.lease("a", key -> Call.await(source)));
        Call<Lease<Resource>> joiner = Call.blocked(() -> cache.lease("a", key -> null));
        cache.remove("a");
        source.complete(value);
        owner.result().close();
        assertThat(joiner.result().value()).isSameAs(value);
        assertThat(value.releases()).isZero();
        joiner.result().close();
        assertThat(value.releases()).isOne();
    }

    @Test
    void callerThatIsInterruptedLeavesNoLeaseBehind() throws Exception {
        CompletableFuture<Resource> source = new CompletableFuture<>();
        Call<Lease<Resource>> load = Call.blocked(() -> cache.lease("a", key -> Call.await(source)));
        Call<Lease<Resource>> joiner = Call.blocked(() -> cache.lease("a", key -> null));
        joiner.thread.interrupt();
        assertThat(joiner.failure()).hasCauseInstanceOf(InterruptedException.class);
        source.complete(value);
        load.result().close();
        assertThat(cache.remove("a")).isSameAs(value);
        cache.cleanUp();
        assertThat(value.releases()).isOne();
    }

    @Test
    void leaseWithALoaderStartsARefreshAndKeepsAUsableValue() {
        Cache<String, Resource> refreshing =
                releasing(b -> b.defaultTtl(ms(100)).refreshAt(0.5).executor(Runnable::run));
        Resource fresh = new Resource();
        refreshing.set("a", value);
        clock.now = 50;
        try (Lease<Resource> lease = refreshing.lease("a", key -> fresh)) {
            assertThat(lease.value().releases()).isZero();
        }
        assertThat(refreshing.peek("a")).isSameAs(fresh);
    }

    @Test
    void cacheThatReleasesNothingStillGivesLeases() {
        Cache<String, String> plain = unbounded();
        assertThat(plain.lease("a")).isNull();
        Lease<String> lease = plain.lease("a", key -> "1");
        assertThat(lease.value()).isEqualTo("1");
        lease.close();
        assertThatIllegalStateException().isThrownBy(lease::value);
    }
}
