package dev.lapse.spring;

import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.env.Environment;

/** Translates Caffeine's spec into the starter's settings. Stateless. */
final class CaffeineOptions {
    static final String SPEC = "spring.cache.caffeine.spec";

    private static final Map<String, String> SETTINGS = Map.of(
            "maximumSize", "maximum-size",
            "expireAfterWrite", "ttl",
            "expireAfterAccess", "idle-timeout",
            "refreshAfterWrite", "refresh-after");

    private CaffeineOptions() {}

    static String specIn(Environment environment) {
        return Binder.get(environment).bind(SPEC, String.class).orElse("");
    }

    /**
     * Reads a spec such as {@code maximumSize=500,expireAfterWrite=10m}.
     *
     * @throws IllegalArgumentException if it has an option that Lapse cannot follow
     */
    static CacheSettings fromSpec(String spec) {
        dev.lapse.Cache.builder().spec(spec);
        Map<String, Object> values = new LinkedHashMap<>();
        for (String option : spec.replace("_", "").split(",", -1)) {
            String[] parts = option.split("=", 2);
            String setting = SETTINGS.get(parts[0].strip());
            if (setting != null) {
                String value = parts[1].strip();
                values.put(
                        setting,
                        setting.equals("maximum-size") ? Long.valueOf(value) : DurationStyle.detectAndParse(value));
            }
        }
        return CacheSettings.of(values);
    }
}
