package dev.lapse.spring;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.springframework.boot.convert.DurationStyle;

/** Translates Caffeine's options into the starter's settings. Stateless. */
final class CaffeineOptions {
    private static final Map<String, String> SETTINGS = Map.of(
            "maximumSize", "maximum-size",
            "expireAfterWrite", "ttl",
            "expireAfterAccess", "idle-timeout",
            "refreshAfterWrite", "refresh-after");

    private CaffeineOptions() {}

    /**
     * Reads a spec such as {@code maximumSize=500,expireAfterWrite=10m}. An option that Lapse cannot follow is reported
     * and left out, so that it neither stops the application nor takes the other options with it.
     */
    static CacheSettings fromSpec(String spec, Consumer<String> onProblem) {
        Map<String, Object> values = new LinkedHashMap<>();
        for (String option : spec.split(",", -1)) {
            try {
                dev.lapse.Cache.builder().spec(option);
                translate(option.replace("_", ""), values);
            } catch (IllegalArgumentException problem) {
                onProblem.accept(String.valueOf(problem.getMessage()));
            }
        }
        return CacheSettings.of(values);
    }

    /**
     * Reads what {@code Caffeine.toString} or {@code CaffeineSpec.toString} returns, as those classes have no getters.
     */
    static Map<String, Object> fromDescription(String description) {
        Map<String, Object> values = new LinkedHashMap<>();
        for (String option : description.split("[{},]", -1)) {
            try {
                translate(option, values);
            } catch (IllegalArgumentException unreadable) {
                // The warning about the bean then has one suggestion fewer.
            }
        }
        return values;
    }

    private static void translate(String option, Map<String, Object> values) {
        String[] parts = option.split("=", 2);
        String setting = SETTINGS.get(parts[0].strip());
        if (setting != null && parts.length == 2) {
            String value = parts[1].strip();
            values.put(
                    setting,
                    setting.equals("maximum-size") ? Long.valueOf(value) : DurationStyle.detectAndParse(value));
        }
    }
}
