package dev.lapse.benchmarks.replay;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** The lifetimes that keys get, each with its share of the keys. */
final class TtlMix {
    /** Twitter's cluster 4, from Yang, Yue and Vinayak, OSDI 2020. */
    static final String TWITTER = "60s:39,5m:24,10m:12,1h:13,4h:9,1d:3";

    /** Longer than any replay. */
    static final Duration NONE = Duration.ofDays(365_000_000);

    private static final Pattern PART = Pattern.compile("(?:none|([1-9]\\d{0,5})(ms|s|m|h|d))(?::([1-9]\\d{0,3}))?");
    private static final Map<String, Duration> UNITS = Map.of(
            "ms", Duration.ofMillis(1),
            "s", Duration.ofSeconds(1),
            "m", Duration.ofMinutes(1),
            "h", Duration.ofHours(1),
            "d", Duration.ofDays(1));

    /** Each lifetime as many times as its share. */
    private final List<Duration> lifetimes = new ArrayList<>();

    private final String text;

    TtlMix(String text) {
        this.text = text;
        for (String part : text.split(",", -1)) {
            Matcher matcher = PART.matcher(part.strip());
            if (!matcher.matches()) {
                throw new TypeConversionException(
                        "'" + part
                                + "' is not a lifetime such as 500ms, 60s, 5m, 1h, 1d or none, or one with a share such as 60s:39");
            }
            Duration ttl = matcher.group(1) == null
                    ? NONE
                    : requireNonNull(UNITS.get(matcher.group(2))).multipliedBy(Long.parseLong(matcher.group(1)));
            lifetimes.addAll(
                    Collections.nCopies(matcher.group(3) == null ? 1 : Integer.parseInt(matcher.group(3)), ttl));
        }
    }

    /** Tells whether any key expires. */
    boolean expires() {
        return !lifetimes.stream().allMatch(NONE::equals);
    }

    /** Returns a key's lifetime, which is always the same. */
    long millisOf(int key) {
        return lifetimes
                .get(new SplittableRandom(key).nextInt(lifetimes.size()))
                .toMillis();
    }

    @Override
    public String toString() {
        return text;
    }
}
