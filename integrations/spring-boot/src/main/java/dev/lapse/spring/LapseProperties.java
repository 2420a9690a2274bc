package dev.lapse.spring;

import static java.util.stream.Collectors.joining;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * The properties under {@code lapse}, read and validated once at start-up.
 *
 * <p>Boot converts the values, but this class parses the property names itself. Boot's map binding would reject a dot
 * in a cache's name, miss a name that an environment variable cannot spell, and ignore a misspelt environment variable
 * or system property.
 */
final class LapseProperties {
    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("lapse");
    private static final ConfigurationPropertyName DEFAULTS = ROOT.append("defaults");
    private static final ConfigurationPropertyName CACHES = ROOT.append("caches");
    static final List<String> SETTINGS = List.of("maximum-size", "ttl", "idle-timeout", "jitter", "eviction");

    private final CacheSettings defaults;

    /** Ordered from the lowest precedence to the highest, so that later sections override earlier ones. */
    private final Deque<Section> sections = new ArrayDeque<>();

    private final Set<String> cacheNames = new LinkedHashSet<>();

    /** The settings that one property source gives under one {@code lapse.caches.<name>}. */
    private record Section(ConfigurationPropertyName prefix, boolean exact, CacheSettings settings) {
        boolean isFor(String cacheName) {
            return exact
                    ? cacheNameIn(prefix).equals(cacheName)
                    : relaxed(cacheNameIn(prefix)).equals(relaxed(cacheName));
        }
    }

    LapseProperties(Environment environment) {
        var placeholders = new PropertySourcesPlaceholdersResolver(environment);
        List<ConfigurationPropertySource> higherPrecedence = new ArrayList<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource iterable) {
                boolean fromEnvironment = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
                // A cache's name has several spellings, so each source is bound separately to keep the sources'
                // precedence.
                var notOverridden = source.filter(name ->
                        higherPrecedence.stream().allMatch(other -> other.getConfigurationProperty(name) == null));
                Binder binder = new Binder(List.of(notOverridden), placeholders);
                for (ConfigurationPropertyName prefix : cachePrefixes(iterable, fromEnvironment)) {
                    sections.addFirst(new Section(
                            prefix, !fromEnvironment && prefix.isLastElementIndexed(), bind(binder, prefix)));
                }
                higherPrecedence.add(source);
            }
        }
        defaults = bind(Binder.get(environment), DEFAULTS);
    }

    /**
     * Returns the cache names that appear in properties. Environment variables do not count, as they lose the spelling.
     */
    Set<String> cacheNames() {
        return cacheNames;
    }

    /**
     * Returns a customizer that applies the defaults, then the cache's own properties, then the given customizers. The
     * default maximum size is applied last, and only if no maximum is set, so that a customizer can set a maximum
     * weight instead.
     */
    LapseCacheCustomizer toCustomizer(List<LapseCacheCustomizer> customizers) {
        return (name, builder) -> {
            defaults.withoutMaximum().applyTo(builder, DEFAULTS.toString());
            for (Section section : sections) {
                if (section.isFor(name)) {
                    section.settings.applyTo(builder, section.prefix.toString());
                }
            }
            customizers.forEach(customizer -> customizer.customize(name, builder));
            Long maximum = defaults.maximumSize();
            if (maximum != null && !builder.hasMaximum()) {
                builder.maximumSize(maximum);
            }
        };
    }

    private Set<ConfigurationPropertyName> cachePrefixes(
            IterableConfigurationPropertySource source, boolean fromEnvironment) {
        Set<ConfigurationPropertyName> prefixes = new LinkedHashSet<>();
        for (ConfigurationPropertyName name : source.filter(ROOT::isAncestorOf)) {
            ConfigurationPropertyName prefix = withoutSetting(name, fromEnvironment);
            // A numeric index in place of the name means that the caches were written as a list, which is an error.
            if (prefix != null && CACHES.isAncestorOf(prefix) && !prefix.isNumericIndex(CACHES.getNumberOfElements())) {
                prefixes.add(prefix);
                if (!fromEnvironment) {
                    cacheNames.add(cacheNameIn(prefix));
                }
            } else if (!DEFAULTS.equals(prefix)) {
                // An environment variable such as LAPSE_HOME or LAPSE_PORT may belong to another program.
                if (!fromEnvironment || prefix != null || DEFAULTS.isAncestorOf(name) || CACHES.isAncestorOf(name)) {
                    rejectUnknown(name, source.getConfigurationProperty(name));
                }
            }
        }
        return prefixes;
    }

    private static void rejectUnknown(ConfigurationPropertyName name, @Nullable ConfigurationProperty property) {
        // A YAML key with nothing under it arrives as an empty value.
        if (property != null && !property.getValue().equals("")) {
            throw new InvalidConfigurationPropertyValueException(
                    name.toString(),
                    property.getValue(),
                    "There is no such setting. After lapse.defaults or lapse.caches.<name> comes one of " + SETTINGS);
        }
    }

    /**
     * Removes the setting from the end of a property name, or returns null if the name does not end in a setting. In an
     * environment variable a two-word setting may span two elements, as in {@code MAXIMUM_SIZE}.
     */
    private static @Nullable ConfigurationPropertyName withoutSetting(
            ConfigurationPropertyName name, boolean fromEnvironment) {
        int size = name.getNumberOfElements();
        for (int start = size - 1; start >= size - (fromEnvironment ? 2 : 1); start--) {
            String ending = relaxed(name.subName(start).toString());
            if (SETTINGS.stream().map(LapseProperties::relaxed).anyMatch(ending::equals)) {
                return name.chop(start);
            }
        }
        return null;
    }

    private static CacheSettings bind(Binder binder, ConfigurationPropertyName prefix) {
        CacheSettings settings =
                binder.bind(prefix, Bindable.of(CacheSettings.class)).orElse(CacheSettings.NONE);
        CacheBuilder<Object, Object> validator = Cache.builder();
        settings.applyTo(validator, prefix.toString());
        return settings;
    }

    private static String cacheNameIn(ConfigurationPropertyName prefix) {
        return IntStream.range(CACHES.getNumberOfElements(), prefix.getNumberOfElements())
                .mapToObj(index -> prefix.getElement(index, Form.ORIGINAL))
                .collect(joining("."));
    }

    /** Normalizes a name as Boot does outside brackets, to lower-case ASCII letters and digits. */
    private static String relaxed(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
    }
}
