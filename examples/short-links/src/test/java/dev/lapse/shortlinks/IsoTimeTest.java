package dev.lapse.shortlinks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.javalin.http.BadRequestResponse;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IsoTimeTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "2030-01-31T12:00:00Z",
                "2030-01-31T13:00:00+01:00",
                "2030-01-31T13:00:00+0100",
                "2030-01-31T13:00:00+01",
                "2030-01-31T13:00:30+01:00:30",
                "2030-01-31T13:00+01:00[Europe/Paris]",
                "2030-01-31T06:30:00-0530",
                "2030-01-31T07:00:00\u221205:00",
                "2030-01-31T12:00:00-00:00",
                "2030-01-31T12:00:00.Z",
                "2030-01-31t12:00:00z",
                "2030-01-31 13:00:00+01",
                " 2030-01-31 13:00:00 +0100 ",
                "2030-01-31T12:00Z",
                "2030-01-31T07-05",
                "2030-01-30T24:00:00-12:00",
                "20300130T24-12",
                "20300131T120000Z",
                "20300131T1300+0100",
                "20300131T13:00+01:00",
                "2030-031T12:00Z",
                "2030031T12Z",
                "2030-W05-4T12:00Z",
                "2030w054t1200z",
                "+002030-01-31T12:00:00Z"
            })
    void everyFormGivesTheSameInstant(String text) {
        assertThat(IsoTime.parse(text)).isEqualTo("2030-01-31T12:00:00Z");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2030-01-31T12:00:00,5Z            | 2030-01-31T12:00:00.500Z
            20300131T120000.999999999999Z     | 2030-01-31T12:00:00.999Z
            2030-01-31T12:30,5Z               | 2030-01-31T12:30:30Z
            2030-01-31T12.29Z                 | 2030-01-31T12:17:24Z
            2030-12-31T24:00:00.000Z          | 2031-01-01T00:00:00Z
            2030-W01-1T00Z                    | 2029-12-31T00:00:00Z
            2032W537T00Z                      | 2033-01-02T00:00:00Z
            2032-366T00Z                      | 2032-12-31T00:00:00Z
            """)
    void fractionsAndTheEndsOfDaysAndYearsAreExact(String text, String instant) {
        assertThat(IsoTime.parse(text)).isEqualTo(instant);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2030-01-31T12:00:00         | each time zone
            20300131T1200               | each time zone
            2030-01-31T12:00[Asia/Aden] | each time zone
            2030-01-31                  | a time of day
            2030-01-31Z                 | a time of day
            2030-01-31T12:00:00 CST     | an offset like
            2030-01-31T12:00:00 01:00   | an offset like
            2030-01-31T12-00-00Z        | ISO 8601
            2030-01-31T120Z             | ISO 8601
            01/02/2030 12:00Z           | ISO 8601
            1896091200                  | ISO 8601
            01-02-2030T12:00Z           | four-digit year
            300131T12:00Z               | four-digit year
            2030-01T12:00Z              | not a day
            2030-W05T12:00Z             | not a day
            2030-02-30T12:00Z           | not a day
            20300230T12:00Z             | not a day
            2030-366T12:00Z             | not a day
            2030W531T12:00Z             | not a day
            20300131-0100T12:00Z        | not a day
            2030-031+01T12:00Z          | ISO 8601
            2030-01-31T24:00:01Z        | out of range
            2030-01-31T24,5Z            | out of range
            2030-01-31T12:60Z           | out of range
            2030-01-31T12:00+19         | out of range
            2030-01-31T12:00+100        | out of range
            """)
    void textThatIsNotOneInstantIsRefusedWithTheReason(String text, String reason) {
        assertThatThrownBy(() -> IsoTime.parse(text))
                .isInstanceOf(BadRequestResponse.class)
                .hasMessageStartingWith("expiresAt must be a time with its offset")
                .hasMessageContaining(reason);
    }
}
