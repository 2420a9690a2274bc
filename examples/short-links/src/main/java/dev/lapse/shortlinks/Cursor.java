package dev.lapse.shortlinks;

import io.javalin.http.BadRequestResponse;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A position in an owner's list of links, ordered by expiry and code. It stays valid as links are added or deleted. */
record Cursor(long expiresAt, String code) {
    private static final Pattern FORM = Pattern.compile("(\\d{1,18})\\.(" + Link.CODE + ")");

    static Cursor parse(@Nullable String text) {
        if (text == null) {
            return new Cursor(0, "");
        }
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw new BadRequestResponse("after must be the value of next from an earlier page");
        }
        return new Cursor(Long.parseLong(parts.group(1)), parts.group(2));
    }

    static String after(Link link) {
        return link.expiresAt().toEpochMilli() + "." + link.code();
    }
}
