package dev.lapse.shortlinks;

import io.javalin.config.JavalinConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.ConflictResponse;
import io.javalin.http.ContentTooLargeResponse;
import io.javalin.http.Context;
import io.javalin.http.Header;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import io.javalin.http.NotFoundResponse;
import io.javalin.http.UnauthorizedResponse;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The HTTP routes. Every error response is a JSON object whose {@code error} field gives the cause. */
final class Api {
    private static final Logger LOG = LoggerFactory.getLogger(Api.class);
    private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+)");
    private static final int TOKEN_BYTES = 32;
    private static final int MAX_BODY_BYTES = 16_384;
    private static final int MAX_PAGE_SIZE = 100;

    /** Kept short, so that browsers soon stop following a deleted link. */
    private static final long MAX_BROWSER_CACHE_SECONDS = 60;

    private final Links links;
    private final Database database;
    private final InstantSource clock;

    record LinkJson(String code, String url, String expiresAt) {
        static LinkJson of(Link link) {
            return new LinkJson(link.code(), link.url(), link.expiresAt().toString());
        }
    }

    record Page(List<LinkJson> links, @Nullable String next) {}

    Api(Links links, Database database, InstantSource clock) {
        this.links = links;
        this.database = database;
        this.clock = clock;
    }

    void configure(JavalinConfig config) {

        config.routes.before(context -> context.header(Header.CACHE_CONTROL, "no-store"));
        config.routes.get("/{code}", this::follow);
        config.routes.head("/{code}", this::follow);
        config.routes.post("/api/tokens", this::issueToken);
        config.routes.post("/api/links", this::create);
        config.routes.get("/api/links", this::list);
        config.routes.head("/api/links", this::list);
        config.routes.delete("/api/links/{code}", this::delete);
        config.routes.exception(
                HttpResponseException.class,
                (error, context) -> sendError(context, error.getStatus(), String.valueOf(error.getMessage())));
        config.routes.exception(Database.Failure.class, (failure, context) -> {
            LOG.warn("The database failed: {}", failure.getMessage());
            sendError(
                    context.header("Retry-After", "5"),
                    HttpStatus.SERVICE_UNAVAILABLE.getCode(),
                    "the database is unavailable");
        });
    }

    private static void sendError(Context context, int status, String cause) {
        context.status(status).json(Map.of("error", cause));
    }

    private void follow(Context context) {
        String code = context.pathParam("code");
        Link link = Link.CODE.matcher(code).matches() ? links.find(code) : null;
        if (link == null) {
            sendError(context, HttpStatus.NOT_FOUND.getCode(), "no live link has this code");
            return;
        }
        // Browsers cache a 301 indefinitely unless it has a max-age. Rounding down to whole seconds keeps the max-age
        // within the link's lifetime.
        long secondsLeft = Math.max(0, link.expiresAt().toEpochMilli() - clock.millis()) / 1000;
        context.status(HttpStatus.MOVED_PERMANENTLY)
                .header(Header.LOCATION, link.url())
                .header(
                        Header.CACHE_CONTROL,
                        "max-age=" + Math.min(secondsLeft, MAX_BROWSER_CACHE_SECONDS) + ", must-revalidate");
    }

    private void issueToken(Context context) {
        String token = Tokens.random(TOKEN_BYTES);
        database.addOwner(Tokens.hash(token));
        context.status(HttpStatus.CREATED).json(Map.of("token", token));
    }

    private void create(Context context) {
        String owner = owner(context);
        Link link = NewLink.parse(body(context)).toLink(clock.instant());
        if (!links.create(owner, link)) {
            throw new ConflictResponse("the code " + link.code() + " is taken");
        }
        context.status(HttpStatus.CREATED)
                .header(Header.LOCATION, "/" + link.code())
                .json(LinkJson.of(link));
    }

    private static byte[] body(Context context) {
        try {
            byte[] body = context.req().getInputStream().readNBytes(MAX_BODY_BYTES + 1);
            if (body.length > MAX_BODY_BYTES) {
                throw new ContentTooLargeResponse("the body is larger than " + MAX_BODY_BYTES + " bytes");
            }
            return body;
        } catch (IOException e) {
            throw new BadRequestResponse("the body was cut off or badly chunked");
        }
    }

    private void list(Context context) {
        String owner = owner(context);
        int limit = limit(context.queryParam("limit"));
        // Fetch one extra row to learn whether there is a next page.
        List<Link> found = links.list(owner, Cursor.parse(context.queryParam("after")), limit + 1);
        context.json(new Page(
                found.stream().limit(limit).map(LinkJson::of).toList(),
                found.size() > limit ? Cursor.after(found.get(limit - 1)) : null));
    }

    private static int limit(@Nullable String text) {
        if (text == null) {
            return MAX_PAGE_SIZE;
        }
        if (!text.matches("[1-9]\\d{0,2}") || Integer.parseInt(text) > MAX_PAGE_SIZE) {
            throw new BadRequestResponse("limit must be from 1 to " + MAX_PAGE_SIZE);
        }
        return Integer.parseInt(text);
    }

    private void delete(Context context) {
        String owner = owner(context);
        String code = context.pathParam("code");
        if (!Link.CODE.matcher(code).matches() || !links.delete(owner, code)) {
            throw new NotFoundResponse("you have no live link with this code");
        }
        context.status(HttpStatus.NO_CONTENT);
    }

    private String owner(Context context) {
        Matcher bearer = BEARER.matcher(String.valueOf(context.header(Header.AUTHORIZATION)));
        String owner = bearer.matches() ? Tokens.hash(bearer.group(1)) : null;
        if (owner == null || !database.hasOwner(owner)) {
            context.header(Header.WWW_AUTHENTICATE, "Bearer");
            throw new UnauthorizedResponse(
                    "send the header Authorization: Bearer TOKEN, with a token from POST /api/tokens");
        }
        return owner;
    }
}
