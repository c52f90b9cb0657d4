// Planning a stage's steps, and sampling the weather for them.
#include "world/clock.h"

#include "base/random.h"
#include "materials/sun.h"

enum { FEWEST_STEPS = 24, MANY_STEPS = 2000, MOST_STEPS = 2000000 };
static const double WARMEST_HOUR = 15, YEAR = 365.2425 * DAY, COLDEST_DAY = 24 * DAY;

#define AT(field) offsetof(Timing, field)
static const Parameter items[] = {
    {"precipitation", AT(precipitation), PARAMETER_NUMBER, "0mm/h", "Rain or snow, as water", QUANTITY_RAINFALL, 0,
     300.0 / HOUR, 0, 30.0 / HOUR, .group = "Weather"},
    {"precipitation-time", AT(precipitation_time), PARAMETER_NUMBER, "auto",
     "How long after the start it stops; by default never", QUANTITY_TIME, 0, 3.2e8, 60, 2 * DAY, .group = "Weather"},
    {"falls-as", AT(falls_as), PARAMETER_CHOICE, "auto",
     "What precipitation is; by default snow below 0 C, rain above 2 C, and a mix between",
     .choices = (const char *const[]){"rain", "snow", NULL}, .group = "Weather"},
    {"humidity", AT(humidity), PARAMETER_NUMBER, "auto", "Relative humidity; by default 95% in precipitation, else 70%",
     QUANTITY_NONE, 0, 1, 0.2, 1, .group = "Weather"},
    {"cloud-cover", AT(cloud_cover), PARAMETER_NUMBER, "auto",
     "The share of the sky that cloud hides; by default all in precipitation, else 30%", QUANTITY_NONE, 0, 1, 0, 1,
     .group = "Weather"},
    {"temperature-swing", AT(temperature_swing), PARAMETER_NUMBER, "0",
     "Degrees between the coldest hour of a day and the warmest, at 15:00", QUANTITY_NONE, 0, 40, 0, 15,
     .group = "Weather"},
    {"yearly-swing", AT(yearly_swing), PARAMETER_NUMBER, "0",
     "Degrees between the coldest day of a year and the warmest; with it, time starts in late autumn by default",
     QUANTITY_NONE, 0, 70, 0, 30, .group = "Weather"},
    {"storm-interval", AT(storm_interval), PARAMETER_NUMBER, "auto",
     "Let precipitation come in storms this far apart on average, with gales and changes of temperature; by default "
     "it is steady",
     QUANTITY_TIME, HOUR, 365 * DAY, 2 * DAY, 20 * DAY, .group = "Weather"},
    {"ground-temperature", AT(ground_temperature), PARAMETER_NUMBER, "auto",
     "Of the soil when time starts, and of that under water; by default the air's mean over the first ten days",
     QUANTITY_TEMPERATURE, -60, 50, -10, 15, .group = "Weather"},
    {"duration", AT(duration), PARAMETER_NUMBER, "auto",
     "How much time passes; by default the rest of the weather series, or what suits the effect", QUANTITY_TIME, 0,
     3.2e8, 60, 30 * DAY},
    {"time-step", AT(step), PARAMETER_NUMBER, "auto", "The longest interval at which effects hand matter to each other",
     QUANTITY_TIME, 0.01, DAY, 10, HOUR},
    {"material", AT(material), PARAMETER_GLOBS, NULL,
     "What objects or materials with matching names are made of, as in age", .form = "GLOB=NAME", .group = "Scene"},
};
const ParameterTable timing_parameters = {"Time", items, COUNT_OF(items)};

static bool is_measured(const Climate *climate, SeriesChannel channel, const char *parameter) {
    return climate->series.values[channel] && !climate_states(climate, parameter);
}

static bool check_gaps(Context *ctx, const Climate *climate, double start, double end) {
    static const struct {
        SeriesChannel channel;
        const char *parameter;
    } needed[] = {{SERIES_TEMPERATURE, "temperature"}, {SERIES_PRECIPITATION, "precipitation"}};
    const Series *series = &climate->series;
    for (size_t n = 0; n < COUNT_OF(needed); n++)
        if (is_measured(climate, needed[n].channel, needed[n].parameter) &&
            !series_require(ctx, series, needed[n].channel, series_row_at(series, start), series_row_at(series, end)))
            return false;
    return true;
}

// Time never runs backward, unless a series leaves no choice.
static double choose_start(const Clock *clock, const Climate *climate, const Timing *timing) {
    const Series *series = &climate->series;
    double now = clock->runs ? clock->now : NAN;
    if (!series->count) {
        double start = clock->dated || isnan(climate->moment) ? fmax(now, climate->moment) : climate->moment;
        double plain = date_seconds((Date){2001, 2, 15, 12 * HOUR});
        if (!(timing->yearly_swing > 0))
            return isnan(start) ? plain : start;
        // A clock that nothing has set waits for the next autumn.
        double autumn = date_seconds((Date){2000, climate_latitude(climate) < 0 ? 5 : 11, 1, 12 * HOUR});
        bool unset = !clock->dated && isnan(climate->moment) && fabs(now - clock->elapsed - plain) < 1;
        return isnan(start) ? autumn : unset ? autumn + YEAR * ceil((now - autumn) / YEAR) : start;
    }
    double first = series->times[0], last = series->times[series->count - 1];
    return fmin(fmax(fmax(now >= first && now <= last ? now : NAN, climate->moment), first), last);
}

static double yearly_warmth(const Climate *climate, const Timing *timing, double time) {
    return -timing->yearly_swing / 2 * cos(2 * PI * (time - COLDEST_DAY) / YEAR) *
           (climate_latitude(climate) < 0 ? -1 : 1);
}

static double mean_temperature(const Weather *weather, const Climate *climate, const Timing *timing, double start) {
    enum { HOURS = 240 };
    double sum = 0, count = 0;
    for (int hour = 0; hour < HOURS; hour++) {
        double temperature = weather_at(weather, climate, start + hour * HOUR).temperature +
                             yearly_warmth(climate, timing, start + hour * HOUR);
        if (!isnan(temperature))
            sum += temperature, count++;
    }
    return count ? sum / count : weather->temperature;
}

double clock_duration(const Clock *clock, const Climate *climate, const Timing *timing, double usual) {
    const Series *series = &climate->series;
    return !isnan(timing->duration) ? timing->duration
           : series->count          ? series->times[series->count - 1] - choose_start(clock, climate, timing)
                                    : usual;
}

bool clock_plan(Context *ctx, const Clock *clock, const Weather *weather, const Climate *climate, SpanWish wish,
                Timing *timing, Span *span) {
    const Series *series = &climate->series;
    double start = choose_start(clock, climate, timing),
           left = series->count ? series->times[series->count - 1] - start : NAN;
    timing->key = random_key(ctx->seed, 72);
    if (timing->duration > left + 1e-3)
        return bad_input(ctx,
                         "--duration: %s ends %.6g d after the start; give no more than that, or an earlier --date",
                         series->path, left / DAY);
    timing->duration = clock_duration(clock, climate, timing, wish.duration);
    if (isnan(timing->step)) {
        double step = fmax(fmin(wish.step, timing->duration / FEWEST_STEPS), fmin(timing->duration / MANY_STEPS, HOUR));
        step = fmin(step, timing->duration / wish.frames);
        // Whole steps fit between the rows of a series, or whole rows in a long step.
        timing->step = !series->count || !(step > 0)        ? step
                       : step > HOUR && step > series->step ? series->step * floor(step / series->step + 1e-9)
                                                            : series->step / ceil(series->step / step - 1e-9);
    }
    double steps = timing->duration > 0 ? ceil(timing->duration / timing->step - 1e-9) : 0;
    if (steps > MOST_STEPS)
        return bad_input(ctx, "--time-step: makes %.3g steps; give %.0fs or more, or leave it out", steps,
                         ceil(timing->duration / MOST_STEPS));
    *span = (Span){start, steps > 0 ? timing->duration / steps : 0, (size_t)steps};
    if (isnan(timing->ground_temperature) && series->values[SERIES_GROUND_TEMPERATURE])
        timing->ground_temperature = series_sample(series, SERIES_GROUND_TEMPERATURE, start);
    if (isnan(timing->ground_temperature))
        timing->ground_temperature = mean_temperature(weather, climate, timing, start);
    return check_gaps(ctx, climate, start, start + timing->duration);
}

static double or_else(double value, double otherwise) {
    return isnan(value) ? otherwise : value;
}

// NAN where the series has none, or the user overrides it.
static double measured(const Climate *climate, SeriesChannel channel, const char *parameter, double time) {
    return is_measured(climate, channel, parameter) ? series_sample(&climate->series, channel, time) : NAN;
}

// Without a zone, the clock shows mean solar time.
Vec3 clock_sun(const Climate *climate, double time) {
    double longitude = or_else(climate->longitude, 0);
    double zone = or_else(climate->series.count ? climate->series.zone : climate->zone, longitude / 15 * HOUR);
    double days = (time - zone - date_seconds((Date){2000, 1, 1, 12 * HOUR})) / DAY;
    SunPosition sun = sun_position(days, climate_latitude(climate), longitude);
    double level = cos(sun.elevation * DEGREE);
    return vec3((float)(level * sin(sun.bearing * DEGREE)), (float)(level * cos(sun.bearing * DEGREE)),
                (float)sin(sun.elevation * DEGREE));
}

// Made-up weather, as changes to the steady one.
typedef struct Storm {
    double wetness, gale; // factors on precipitation and wind
    double veer, warmth;  // degrees, and K
    double cloud;         // the share of the way to a full sky
} Storm;

// Each interval has one storm, at a random time in it and of a random length and strength. All is chosen by eye.
static Storm storm_at(const Timing *timing, double time) {
    if (!(timing->storm_interval > 0))
        return (Storm){1, 1};
    double turn = floor(time / timing->storm_interval), phase = time / timing->storm_interval - turn;
    uint64_t key = random_key(timing->key, (uint64_t)(int64_t)turn);
    double half = fmin((0.5 + random_unit(key, 0)) * DAY / timing->storm_interval, 0.3);
    double off = (phase - 1.5 * half - (1 - 3 * half) * random_unit(key, 1)) / half; // it falls from -1 to 1
    double near = fmax(1 - off * off / 2.25, 0), strength = 0.3 + 2.1 * square(random_unit(key, 2));
    double spell = noise3(timing->key, vec3((float)fmod(time / timing->storm_interval, 4096), 0.4f, 0.7f));
    return (Storm){1.5 * strength * fmax(1 - off * off, 0), 0.6 + near * (0.6 + 1.4 * random_unit(key, 3)),
                   near * (60 * random_unit(key, 4) - 30 + 20 * off), 6 * spell - 4 * near * off, fmin(2 * near, 1)};
}

static void add_precipitation(const Climate *climate, const Timing *timing, double time, double lasting, Forcing *f) {
    double all = or_else(measured(climate, SERIES_PRECIPITATION, "precipitation", time),
                         timing->precipitation * storm_at(timing, time).wetness);
    double snow =
        or_else(measured(climate, SERIES_SNOWFALL, "precipitation", time), all * snow_share((float)f->temperature));
    snow = timing->falls_as < 0 ? fmin(snow, all) : timing->falls_as == FALLS_AS_SNOW ? all : 0;
    f->snowfall = lasting * snow;
    f->rainfall = lasting * (all - snow);
}

double clock_temperature(const Weather *weather, const Climate *climate, const Timing *timing, double time) {
    Storm storm = storm_at(timing, time);
    return weather_at(weather, climate, time).temperature + yearly_warmth(climate, timing, time) + storm.warmth +
           timing->temperature_swing / 2 * (1 - 0.7 * storm.cloud) * cos(2 * PI * (time / DAY - WARMEST_HOUR / 24));
}

Step clock_step(const Weather *weather, const Climate *climate, const Timing *timing, const Span *span, size_t index) {
    double since = (double)index * span->step, time = span->start + since + span->step / 2;
    Weather now = weather_at(weather, climate, time);
    now.wind = or_else(now.wind, weather->wind), now.wind_from = or_else(now.wind_from, weather->wind_from);
    Storm storm = storm_at(timing, time);
    now.wind *= storm.gale, now.wind_from += storm.veer;

    Forcing f = {.temperature = clock_temperature(weather, climate, timing, time),
                 .pressure = or_else(measured(climate, SERIES_PRESSURE, "", time), 101325),
                 .wind = now.wind,
                 .downwind = weather_downwind(&now),
                 .sun = clock_sun(climate, time),
                 .ground_temperature = timing->ground_temperature};
    double lasting = fmin(fmax((or_else(timing->precipitation_time, INFINITY) - since) / span->step, 0), 1);
    add_precipitation(climate, timing, time, lasting, &f);
    double wet = f.snowfall + f.rainfall > 0 ? lasting : 0,
           cloud = or_else(timing->cloud_cover, 0.3 + 0.7 * fmax(wet, storm.cloud));
    f.humidity = fmin(or_else(measured(climate, SERIES_HUMIDITY, "humidity", time) / 100,
                              or_else(timing->humidity, 0.7 + 0.25 * wet)),
                      1);
    double shortwave = measured(climate, SERIES_SHORTWAVE, "cloud-cover", time), clear = sky_shortwave(f.sun.z, 0);
    if (!isnan(shortwave) && clear > 100) // the dimming tells the cloud
        cloud = pow(fmin(fmax((1 - shortwave / clear) / 0.75, 0), 1), 1 / 3.4);
    forcing_split_shortwave(&f, or_else(shortwave, sky_shortwave(f.sun.z, cloud)));
    double direct = measured(climate, SERIES_DIRECT, "cloud-cover", time),
           diffuse = measured(climate, SERIES_DIFFUSE, "cloud-cover", time);
    if (!isnan(direct + diffuse))
        f.direct = f.sun.z > 0 ? direct : 0, f.diffuse = diffuse;
    f.longwave = or_else(measured(climate, SERIES_LONGWAVE, "cloud-cover", time),
                         sky_longwave(f.temperature, f.humidity, cloud));
    return (Step){index, span->step, f};
}
