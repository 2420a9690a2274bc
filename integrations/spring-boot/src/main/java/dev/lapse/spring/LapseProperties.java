package dev.lapse.spring;

import static java.util.stream.Collectors.joining;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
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
    private static final ConfigurationPropertyName ONLY_LISTED = ROOT.append("only-listed-caches");
    private static final int MOST_WORDS_IN_A_SETTING = 3;

    /**
     * An environment variable that starts with LAPSE and ends in one of these is taken to be meant for the starter. The
     * list must not grow, because applications may have their own variables, such as LAPSE_REDIS.
     */
    private static final List<String> RESERVED_ENDINGS =
            List.of("maximum-size", "ttl", "idle-timeout", "jitter", "eviction");

    private final CacheSettings defaults;
    private final boolean onlyListedCaches;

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
        onlyListedCaches = Binder.get(environment)
                .bind(ONLY_LISTED, Bindable.of(Boolean.class))
                .orElse(false);
    }

    /**
     * Returns the cache names that appear in properties. Environment variables do not count, as they lose the spelling.
     */
    Set<String> cacheNames() {
        return cacheNames;
    }

    CacheSettings defaults() {
        return defaults;
    }

    boolean onlyListedCaches() {
        return onlyListedCaches;
    }

    /** Returns the settings that are given for this cache in particular. */
    CacheSettings ownSettings(String cacheName) {
        return sections.stream()
                .filter(section -> section.isFor(cacheName))
                .map(Section::settings)
                .reduce(CacheSettings.NONE, CacheSettings::overriddenBy);
    }

    /** Returns the settings under {@code lapse.caches}, by each name as it is spelt there. */
    Map<String, CacheSettings> caches() {
        Map<String, CacheSettings> caches = new LinkedHashMap<>();
        sections.forEach(section -> caches.computeIfAbsent(cacheNameIn(section.prefix), this::ownSettings));
        return caches;
    }

    boolean usesRedis() {
        return defaults.usesRedis() || caches().values().stream().anyMatch(CacheSettings::usesRedis);
    }

    /** Throws if there are settings for a cache that has none of the given names, and is no region of Hibernate's. */
    void requireListed(Collection<String> names, Predicate<String> isRegion) {
        for (Section section : sections) {
            if (names.stream().noneMatch(section::isFor) && !isRegion.test(cacheNameIn(section.prefix))) {
                throw new InvalidConfigurationPropertyValueException(
                        ONLY_LISTED.toString(),
                        true,
                        "The settings under " + section.prefix + " are for none of the listed caches: " + names);
            }
        }
    }

    /** Tells whether any setting is given, without validating it. */
    static boolean existIn(Environment environment) {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource iterable
                    && iterable.stream()
                            .anyMatch(name ->
                                    DEFAULTS.isAncestorOf(name) || CACHES.isAncestorOf(name) || isOnlyListed(name))) {
                return true;
            }
        }
        return false;
    }

    private static boolean isOnlyListed(ConfigurationPropertyName name) {
        return relaxed(name.toString()).equals(relaxed(ONLY_LISTED.toString()));
    }

    private Set<ConfigurationPropertyName> cachePrefixes(
            IterableConfigurationPropertySource source, boolean fromEnvironment) {
        Set<ConfigurationPropertyName> prefixes = new LinkedHashSet<>();
        for (ConfigurationPropertyName name : source.filter(ROOT::isAncestorOf)) {
            ConfigurationPropertyName prefix = withoutEnding(name, CacheSettings.NAMES, fromEnvironment);
            // A numeric index in place of the name means that the caches were written as a list, which is an error.
            if (prefix != null && CACHES.isAncestorOf(prefix) && !prefix.isNumericIndex(CACHES.getNumberOfElements())) {
                prefixes.add(prefix);
                if (!fromEnvironment) {
                    cacheNames.add(cacheNameIn(prefix));
                }
            } else if (!DEFAULTS.equals(prefix) && !isOnlyListed(name)) {
                // An environment variable such as LAPSE_HOME or LAPSE_PORT may belong to another program.
                if (!fromEnvironment
                        || withoutEnding(name, RESERVED_ENDINGS, true) != null
                        || DEFAULTS.isAncestorOf(name)
                        || CACHES.isAncestorOf(name)) {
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
                    "There is no such setting. After lapse.defaults or lapse.caches.<name> comes one of "
                            + CacheSettings.NAMES);
        }
    }

    /**
     * Removes the setting from the end of a property name, or returns null if the name does not end in a setting. In an
     * environment variable a setting may span an element for each word, as in {@code MAXIMUM_SIZE}.
     */
    private static @Nullable ConfigurationPropertyName withoutEnding(
            ConfigurationPropertyName name, List<String> settings, boolean fromEnvironment) {
        int size = name.getNumberOfElements();
        for (int start = size - 1;
                start >= Math.max(1, size - (fromEnvironment ? MOST_WORDS_IN_A_SETTING : 1));
                start--) {
            String ending = relaxed(name.subName(start).toString());
            if (settings.stream().map(LapseProperties::relaxed).anyMatch(ending::equals)) {
                return name.chop(start);
            }
        }
        return null;
    }

    private static CacheSettings bind(Binder binder, ConfigurationPropertyName prefix) {
        CacheSettings settings =
                binder.bind(prefix, Bindable.of(CacheSettings.class)).orElse(CacheSettings.NONE);
        settings.validate(prefix.toString());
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
