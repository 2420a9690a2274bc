package dev.lapse.jcache;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import javax.cache.CacheException;

/** Reads the properties file that a manager's URI names. Stateless. */
final class SettingsFile {
    private static final Set<String> FILE_SCHEMES = Set.of("classpath", "file", "jar");
    private static final Set<String> NETWORK_SCHEMES = Set.of("http", "https", "ftp");

    /** A file in another format then fails, instead of passing for a name and leaving the caches without a bound. */
    private static final Pattern FILE_NAME = Pattern.compile("(?i).*\\.(properties|txt|conf|cfg|ini|json|xml|ya?ml)");

    private SettingsFile() {}

    /** Returns no properties for a URI that is only a name. */
    static Properties read(URI uri, ClassLoader classLoader) {
        String scheme = Objects.toString(uri.getScheme(), "").toLowerCase(Locale.ROOT);
        Properties properties = new Properties();
        if (!FILE_SCHEMES.contains(scheme)
                && !FILE_NAME.matcher(uri.getSchemeSpecificPart()).matches()) {
            return properties;
        }
        try (InputStream in = locate(uri, scheme, classLoader).openStream()) {
            String text = StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(in.readAllBytes()))
                    .toString();
            // Some editors start a file with a byte order mark.
            properties.load(new StringReader(text.replaceFirst("^\uFEFF", "")));
            return properties;
        } catch (CharacterCodingException notUtf8) {
            throw new CacheException(
                    "cannot read " + uri + ", as it is not in UTF-8; save it in that encoding", notUtf8);
        } catch (IOException | IllegalArgumentException failure) {
            throw new CacheException("cannot read " + uri + ": " + failure.getMessage(), failure);
        }
    }

    private static URL locate(URI uri, String scheme, ClassLoader classLoader) throws IOException {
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
}
