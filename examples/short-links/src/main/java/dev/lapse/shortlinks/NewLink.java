package dev.lapse.shortlinks;

import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamReadException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.javalin.http.BadRequestResponse;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A request to create a link, and its validation. Each error message names the invalid field. */
record NewLink(
        @Nullable String url,
        @Nullable String expiresAt,
        @Nullable String code) {
    private static final int MAX_URL_LENGTH = 2048;
    private static final int MAX_PORT = 65_535;
    private static final int CODE_BYTES = 9;
    private static final Instant MAX_EXPIRY = Instant.parse("9999-12-31T23:59:59.999Z");
    private static final Pattern WEB_URL =
            Pattern.compile("(?i)https?://(?:[^/?#]*@)?(?:[^/?#@:%]+|\\[[^/?#@]+])(?::(?<port>\\d{1,5}))?(?:[/?#].*)?");
    private static final Pattern NOT_ASCII = Pattern.compile("\\P{ASCII}+");
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    static NewLink parse(byte[] body) {
        String problem = "";
        try {
            NewLink parsed = JSON.readValue(body, NewLink.class);
            if (parsed != null) {
                return parsed;
            }
        } catch (UnrecognizedPropertyException e) {
            problem = "; " + e.getPropertyName() + " is none of them";
        } catch (StreamReadException e) {
            problem = "; " + e.getOriginalMessage();
        } catch (IOException wrongStructure) {
            // The body has the wrong structure, which the general message below covers.
        }
        throw new BadRequestResponse(
                "the body must be a JSON object with the strings url, expiresAt and optionally code" + problem);
    }

    Link toLink(Instant now) {
        if (code != null && !Link.CODE.matcher(code).matches()) {
            throw new BadRequestResponse("code must be 1 to 32 of the characters A-Z, a-z, 0-9, - and _");
        }
        return new Link(code == null ? Tokens.random(CODE_BYTES) : code, checkedUrl(), checkedExpiry(now));
    }

    /** Validates the URL and returns it in ASCII, as a Location header requires. */
    private String checkedUrl() {
        if (url == null) {
            throw new BadRequestResponse("url is missing");
        }
        if (url.codePoints().anyMatch(c -> Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE)) {
            throw new BadRequestResponse("url must not contain line breaks, control characters or broken Unicode");
        }
        // Browsers treat //host as another site, not as a local path.
        if (!(url.startsWith("/") && !url.startsWith("//")) && !isWebUrl(url)) {
            throw new BadRequestResponse(
                    "url must have the scheme http or https, a host and any valid port, or be a local path such as /sale");
        }
        try {
            // URI.toASCIIString would normalize combining accents, and the result could name a different resource.
            String ascii = NOT_ASCII
                    .matcher(new URI(url).toString())
                    .replaceAll(run -> URLEncoder.encode(run.group(), StandardCharsets.UTF_8));
            if (ascii.length() > MAX_URL_LENGTH) {
                throw new BadRequestResponse("url must be at most " + MAX_URL_LENGTH + " characters once encoded");
            }
            return ascii;
        } catch (URISyntaxException e) {
            throw new BadRequestResponse("url is malformed: " + e.getReason() + " at index " + e.getIndex());
        }
    }

    private static boolean isWebUrl(String url) {
        Matcher parts = WEB_URL.matcher(url);
        return parts.matches() && (parts.group("port") == null || Integer.parseInt(parts.group("port")) <= MAX_PORT);
    }

    private Instant checkedExpiry(Instant now) {
        if (expiresAt == null) {
            throw new BadRequestResponse("expiresAt is missing");
        }
        try {
            Instant expiry = OffsetDateTime.parse(expiresAt).toInstant().truncatedTo(ChronoUnit.MILLIS);
            if (!expiry.isAfter(now)) {
                throw new BadRequestResponse("expiresAt is in the past; it is now " + now);
            }
            if (expiry.isAfter(MAX_EXPIRY)) {
                throw new BadRequestResponse("expiresAt must be before the year 10000");
            }
            return expiry;
        } catch (DateTimeParseException e) {
            throw new BadRequestResponse("expiresAt must be a time with its offset, such as 2030-01-31T12:00:00Z");
        }
    }
}
