package dev.lapse.shortlinks;

import java.time.Instant;
import java.util.regex.Pattern;

/** A short link, which stops working at {@code expiresAt}. */
record Link(String code, String url, Instant expiresAt) {
    static final Pattern CODE = Pattern.compile("[A-Za-z0-9_-]{1,32}");
}
