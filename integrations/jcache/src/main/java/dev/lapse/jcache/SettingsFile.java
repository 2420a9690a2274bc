package dev.lapse.jcache;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.net.URI;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import javax.cache.CacheException;
import org.jspecify.annotations.Nullable;

/** Reads the properties file that a manager's URI names. Stateless. */
final class SettingsFile {
    /** Names {@link #DEFAULT_FILE} if that is on the class path. */
    static final URI DEFAULT_URI = URI.create("lapse:default");

    private static final String DEFAULT_FILE = "lapse.properties";
    private static final Set<String> FILE_SCHEMES = Set.of("classpath", "file", "jar");
    private static final Set<String> NETWORK_SCHEMES = Set.of("http", "https", "ftp");

    /** A file in another format then fails, instead of passing for a name and leaving the caches without a bound. */
    private static final Pattern FILE_NAME = Pattern.compile("(?i).*\\.(properties|txt|conf|cfg|ini|json|xml|ya?ml)");

    /** What decoding as UTF-8 makes of text in another encoding. */
    private static final Pattern UNDECODED = Pattern.compile("[\\x{FFFD}\\x00]");

    private SettingsFile() {}

    /** Returns the file's name for a message. */
    static String nameOf(URI uri) {
        return uri.equals(DEFAULT_URI) ? "classpath:" + DEFAULT_FILE : uri.toString();
    }

    /** Returns the properties in order, including any that are repeated. There are none if the URI is only a name. */
    static List<Map.Entry<String, String>> read(URI uri, ClassLoader classLoader) {
        try {
            URL file = locate(uri, classLoader);
            if (file == null) {
                return List.of();
            }
            try (InputStream in = file.openStream()) {
                return propertiesIn(new String(in.readAllBytes(), StandardCharsets.UTF_8));
            }
        } catch (IOException | IllegalArgumentException failure) {
            throw new CacheException("cannot read " + nameOf(uri) + ": " + failure.getMessage(), failure);
        }
    }

    private static List<Map.Entry<String, String>> propertiesIn(String text) throws IOException {
        List<Map.Entry<String, String>> properties = new ArrayList<>();
        Properties parser = new Properties() {
            @Override
            public synchronized @Nullable Object put(Object name, Object value) {
                if (UNDECODED.matcher(name + "=" + value).find()) {
                    throw new IllegalArgumentException("it is not in UTF-8; save it in that encoding");
                }
                properties.add(Map.entry(name.toString(), value.toString()));
                return null;
            }
        };
        // Some editors start a file with a byte order mark.
        parser.load(new StringReader(text.replaceFirst("^\uFEFF", "")));
        return properties;
    }

    private static @Nullable URL locate(URI uri, ClassLoader classLoader) throws IOException {
        if (uri.equals(DEFAULT_URI)) {
            return locateDefault(classLoader);
        }
        String scheme = Objects.toString(uri.getScheme(), "").toLowerCase(Locale.ROOT);
        if (!FILE_SCHEMES.contains(scheme)
                && !FILE_NAME.matcher(uri.getSchemeSpecificPart()).matches()) {
            return null;
        }
        if (NETWORK_SCHEMES.contains(scheme)) {
            throw new IOException("settings are not fetched over a network; use a classpath: or file: URI");
        }
        if (!scheme.isEmpty() && !scheme.equals("classpath")) {
            return uri.toURL();
        }
        URL resource = classLoader.getResource(uri.getSchemeSpecificPart().replaceFirst("^/+", ""));
        if (resource == null) {
            throw new FileNotFoundException("it is not on the class path; for another file, use a file: URI");
        }
        return resource;
    }

    /** Hibernate always passes the provider's class loader, which may be a parent of the application's. */
    private static @Nullable URL locateDefault(ClassLoader classLoader) {
        URL file = classLoader.getResource(DEFAULT_FILE);
        ClassLoader application = Thread.currentThread().getContextClassLoader();
        return file == null && application != null && classLoader.equals(SettingsFile.class.getClassLoader())
                ? application.getResource(DEFAULT_FILE)
                : file;
    }
}
