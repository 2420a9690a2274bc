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
 * The properties under {@code lapse}, read and checked once.
 *
 * <p>Boot converts the values, but the names are walked here. Its binding of a map would refuse a dot in a cache's name,
 * miss a name that an environment variable cannot spell, and overlook a misspelt variable or system property.
 */
final class LapseProperties {
    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("lapse");
    private static final ConfigurationPropertyName DEFAULTS = ROOT.append("defaults");
    private static final ConfigurationPropertyName CACHES = ROOT.append("caches");
    static final List<String> SETTINGS = List.of("maximum-size", "ttl", "idle-timeout", "jitter", "eviction");

    private final CacheSettings defaults;

    /** Those of the weakest property source come first. */
    private final Deque<Section> sections = new ArrayDeque<>();

    private final Set<String> cacheNames = new LinkedHashSet<>();

    /** What one property source says under one {@code lapse.caches.<name>}. */
    private record Section(ConfigurationPropertyName prefix, boolean exact, CacheSettings settings) {
        boolean isFor(String cacheName) {
            return exact
                    ? nameIn(prefix).equals(cacheName)
                    : relaxed(nameIn(prefix)).equals(relaxed(cacheName));
        }
    }

    LapseProperties(Environment environment) {
        var placeholders = new PropertySourcesPlaceholdersResolver(environment);
        List<ConfigurationPropertySource> stronger = new ArrayList<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource iterable) {
                boolean variables = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
                // One cache has several spellings, so each source is bound alone to keep their order.
                var notOverridden = source.filter(
                        name -> stronger.stream().allMatch(other -> other.getConfigurationProperty(name) == null));
                Binder binder = new Binder(List.of(notOverridden), placeholders);
                for (ConfigurationPropertyName prefix : cachePrefixes(iterable, variables)) {
                    sections.addFirst(
                            new Section(prefix, !variables && prefix.isLastElementIndexed(), bind(binder, prefix)));
                }
                stronger.add(source);
            }
        }
        defaults = bind(Binder.get(environment), DEFAULTS);
    }

    /** Returns the names that the properties spell out. */
    Set<String> cacheNames() {
        return cacheNames;
    }

    /** The default maximum comes last and only if there is no other, so that a customizer can bound by weight. */
    LapseCacheCustomizer around(List<LapseCacheCustomizer> customizers) {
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
            IterableConfigurationPropertySource source, boolean variables) {
        Set<ConfigurationPropertyName> prefixes = new LinkedHashSet<>();
        for (ConfigurationPropertyName name : source.filter(ROOT::isAncestorOf)) {
            ConfigurationPropertyName prefix = withoutSetting(name, variables);
            // An index in place of the name comes from a list.
            if (prefix != null && CACHES.isAncestorOf(prefix) && !prefix.isNumericIndex(CACHES.getNumberOfElements())) {
                prefixes.add(prefix);
                if (!variables) {
                    cacheNames.add(nameIn(prefix));
                }
            } else if (!DEFAULTS.equals(prefix)) {
                // A variable such as LAPSE_HOME or LAPSE_PORT may be somebody else's.
                if (!variables || prefix != null || DEFAULTS.isAncestorOf(name) || CACHES.isAncestorOf(name)) {
                    refuse(name, source.getConfigurationProperty(name));
                }
            }
        }
        return prefixes;
    }

    private static void refuse(ConfigurationPropertyName name, @Nullable ConfigurationProperty property) {
        // A YAML heading with nothing under it comes as an empty value.
        if (property != null && !property.getValue().equals("")) {
            throw new InvalidConfigurationPropertyValueException(
                    name.toString(),
                    property.getValue(),
                    "There is no such setting. After lapse.defaults or lapse.caches.<name> comes one of " + SETTINGS);
        }
    }

    /** Returns null if the name ends in no setting. In a variable, one of two words may be two elements. */
    private static @Nullable ConfigurationPropertyName withoutSetting(
            ConfigurationPropertyName name, boolean variable) {
        int size = name.getNumberOfElements();
        for (int start = size - 1; start >= size - (variable ? 2 : 1); start--) {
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
        CacheBuilder<Object, Object> trial = Cache.builder();
        settings.applyTo(trial, prefix.toString());
        return settings;
    }

    private static String nameIn(ConfigurationPropertyName prefix) {
        return IntStream.range(CACHES.getNumberOfElements(), prefix.getNumberOfElements())
                .mapToObj(index -> prefix.getElement(index, Form.ORIGINAL))
                .collect(joining("."));
    }

    /** Keeps what Boot keeps of a name outside brackets. */
    private static String relaxed(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
    }
}
