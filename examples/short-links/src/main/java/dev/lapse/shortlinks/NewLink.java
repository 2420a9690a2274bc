package dev.lapse.shortlinks;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamReadException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.javalin.http.BadRequestResponse;
import java.io.IOException;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A request to create a link, and its validation. Each error message names the invalid field. */
record NewLink(
        @Nullable String url,
        @Nullable String expiresAt,
        @Nullable String code) {
    private static final int CODE_BYTES = 9;
    private static final Instant MAX_EXPIRY = Instant.parse("9999-12-31T23:59:59.999Z");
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
            // The parser's own message names its classes and settings.
            JsonLocation at = e.getLocation();
            problem = "; it has a syntax error or a repeated name"
                    + (at == null ? "" : " near line " + at.getLineNr() + ", column " + at.getColumnNr());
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

    private String checkedUrl() {
        if (url == null) {
            throw new BadRequestResponse("url is missing");
        }
        return TargetUrl.toLocation(url);
    }

    private Instant checkedExpiry(Instant now) {
        if (expiresAt == null) {
            throw new BadRequestResponse("expiresAt is missing");
        }
        Instant expiry = IsoTime.parse(expiresAt);
        if (!expiry.isAfter(now)) {
            throw new BadRequestResponse("expiresAt is in the past; it is now " + now);
        }
        if (expiry.isAfter(MAX_EXPIRY)) {
            throw new BadRequestResponse("expiresAt must be before the year 10000");
        }
        return expiry;
    }
}
