package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TtlStoreTest {
    private final TtlStore<String, String> store = new TtlStore<>();

    @AfterEach
    void validate() {
        CacheFixture.validate(store);
    }

    @Test
    void entryLivesUntilItsDeadline() {
        store.set("a", "1", 100, 0);
        assertThat(store.get("a", 50)).isEqualTo("1");
        assertThat(store.get("a", 99)).isEqualTo("1");
        assertThat(store.get("a", 100)).isNull();
        assertThat(store.count(100)).isZero();
    }

    @Test
    void settingAgainReplacesValueAndExpiryEitherWay() {
        store.set("longer", "1", 100, 0);
        store.set("shorter", "1", 100, 0);
        store.set("longer", "2", 100, 50);
        store.set("shorter", "2", 10, 50);
        assertThat(store.get("shorter", 59)).isEqualTo("2");
        assertThat(store.count(60)).isEqualTo(1);
        assertThat(store.count(149)).isEqualTo(1);
        assertThat(store.get("longer", 149)).isEqualTo("2");
        assertThat(store.count(150)).isZero();
    }

    @Test
    void getDropsOnlyTheKeyThatItFindsExpired() {
        store.set("a", "1", 100, 0);
        store.set("b", "2", 100, 0);
        assertThat(store.get("a", 200)).isNull();
        assertThat(store.get("a", 50)).isNull();
        assertThat(store.get("b", 50)).isEqualTo("2");
    }

    @Test
    void purgeFreesWhatHasExpiredAndNothingElse() {
        store.set("a", "1", 100, 0);
        store.set("b", "2", 101, 0);
        store.purge(100);
        assertThat(CacheFixture.validate(store)).isEqualTo(1);
        assertThat(store.get("b", 100)).isEqualTo("2");
    }

    @Test
    void lifetimesSaturateAtBothEnds() {
        store.set("long", "1", Long.MAX_VALUE, 1000);
        store.set("negative", "1", Long.MIN_VALUE, -1000);
        assertThat(store.count(Long.MAX_VALUE - 1)).isEqualTo(1);
        assertThat(store.count(Long.MAX_VALUE)).isZero();
    }

    @Test
    void invalidArgumentsThrowWithTheirNameAndChangeNothing() {
        store.set("a", "1", 100, 0);
        assertThatNullPointerException()
                .isThrownBy(() -> store.set("a", null, 0, 0))
                .withMessage("value");
        assertThatNullPointerException()
                .isThrownBy(() -> store.set(null, "1", 1, 0))
                .withMessage("key");
        assertThatNullPointerException().isThrownBy(() -> store.get(null, 0)).withMessage("key");
        assertThatNullPointerException().isThrownBy(() -> store.remove(null, 0)).withMessage("key");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new TtlStore<>(-1))
                .withMessageContaining("maximumSize");
        assertThat(store.get("a", 0)).isEqualTo("1");
    }

    @Test
    void memoryFollowsTheLiveEntriesWithoutAPurge() {
        for (int now = 0; now < 100_000; now++) {
            store.set("key" + now, "1", 500, now);
        }
        assertThat(CacheFixture.validate(store)).isBetween(500L, 600L);
    }

    @Test
    void writesThatOnlyReviveExpiredKeysAlsoFreeMemory() {
        for (int key = 0; key < 10_000; key++) {
            store.set("old" + key, "1", 1, 0);
        }
        for (int now = 1; now < 20_000; now++) {
            store.set("key" + now % 500, "1", 1, now);
        }
        assertThat(CacheFixture.validate(store)).isLessThanOrEqualTo(500);
    }
}
