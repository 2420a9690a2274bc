package dev.lapse.shortlinks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.BadRequestResponse;
import java.net.URI;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.text.Normalizer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns the URL that a user gives into a value for the Location header.
 *
 * <p>A browser reads that header by the same WHATWG rules as a typed URL. So the URL is kept as it was written, apart
 * from changes that every browser would make itself. Making it valid for {@link URI} would change the address: a server
 * can tell {@code |} from {@code %7C}, and {@code 50%} from {@code 50%25}.
 */
final class TargetUrl {
    private static final int MAX_LENGTH = 2048;
    private static final int MAX_PORT = 65_535;

    /** Browsers percent-encode these in every part of a URL but the host, which they percent-decode first. */
    private static final Pattern ALWAYS_ENCODED = Pattern.compile("[\\P{ASCII} \"<>]+");

    private static final Pattern BEFORE_QUERY = Pattern.compile("^[^?#]+");
    private static final Pattern SCHEME = Pattern.compile("(?i)^(https?):/*");
    private static final Pattern WEB_URL = Pattern.compile(
            "(?i)https?://(?:[^/?#]*@)?(?<host>\\[[^/?#@]+]|[^/?#@:]+)(?::0*(?<port>\\d{1,5})?)?(?:[/?#].*)?");

    /** The replacement character stands for bytes that are not UTF-8. */
    private static final Pattern FORBIDDEN_IN_HOST = Pattern.compile("[\\p{Cc} #%/:<>?@\\[\\\\\\]^|\\x{FFFD}]");

    private TargetUrl() {}

    /** Returns the URL in printable ASCII, or throws a 400 if it is neither a web address nor a local path. */
    static String toLocation(String url) {
        if (url.codePoints().anyMatch(c -> Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE)) {
            throw new BadRequestResponse("url must not contain line breaks, control characters or broken Unicode");
        }
        String location = normalizeSlashes(ALWAYS_ENCODED
                .matcher(url.trim())
                .replaceAll(run -> URLEncoder.encode(run.group(), UTF_8).replace("+", "%20")));
        if (location.length() > MAX_LENGTH) {
            throw new BadRequestResponse("url must be at most " + MAX_LENGTH + " characters once encoded");
        }
        // Browsers treat //host as another site, not as a local path.
        if (!(location.startsWith("/") && !location.startsWith("//")) && !isWebUrl(location)) {
            throw new BadRequestResponse(
                    "url must have the scheme http or https, a host and any valid port, or be a local path such as /sale");
        }
        return location;
    }

    /**
     * Browsers read a backslash before the query as a slash, and take any number of slashes after the scheme. Other
     * clients do not, and in a redirect even a browser would read {@code http:host} as a local path.
     */
    private static String normalizeSlashes(String url) {
        String forward = BEFORE_QUERY
                .matcher(url)
                .replaceFirst(part -> Matcher.quoteReplacement(part.group().replace('\\', '/')));
        return SCHEME.matcher(forward).replaceFirst("$1://");
    }

    private static boolean isWebUrl(String url) {
        Matcher parts = WEB_URL.matcher(url);
        return parts.matches()
                && isHost(parts.group("host"))
                && (parts.group("port") == null || Integer.parseInt(parts.group("port")) <= MAX_PORT);
    }

    private static boolean isHost(String host) {
        try {
            if (host.startsWith("[")) {
                return URI.create("//" + host).getHost() != null;
            }
            // Browsers map characters such as a no-break space or a full-width slash to ASCII before they check a name.
            String name =
                    Normalizer.normalize(URLDecoder.decode(host.replace("+", "%2B"), UTF_8), Normalizer.Form.NFKC);
            return !FORBIDDEN_IN_HOST.matcher(name).find();
        } catch (IllegalArgumentException malformed) {
            return false;
        }
    }
}
