package dev.lapse.spring;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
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
     * Says how to replace a {@code Caffeine} or {@code CaffeineSpec}. It reads the result of their {@code toString}, as
     * they have no getters.
     */
    static String advice(String description) {
        Map<String, Object> values = new LinkedHashMap<>();
        List<String> others = new ArrayList<>();
        for (String option : description.substring(description.indexOf('{') + 1).split("[},]", -1)) {
            int known = values.size();
            try {
                translate(option, values);
            } catch (IllegalArgumentException unreadable) {
                // It is listed with the options that have no property.
            }
            if (values.size() == known && !option.strip().matches("|initialCapacity.*|recordStats")) {
                others.add(option.strip());
            }
        }
        String properties = values.entrySet().stream()
                .map(setting -> "lapse.defaults." + setting.getKey() + "=" + setting.getValue())
                .collect(joining(", "));
        return "In its place, set "
                + (values.isEmpty() ? "lapse.defaults.ttl and lapse.defaults.maximum-size" : properties)
                + (others.isEmpty() ? "." : ", and use a LapseCacheCustomizer for " + others + ".");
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
