// Reading and sampling climate histories.
#include "formats/ela_history.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "formats/weather/table.h"

// The air cools by 6.5 K in a kilometre, and the line is taken to keep its temperature.
#define METRES_PER_KELVIN (1000 / 6.5)

// A heading's letters, without case, blanks or punctuation.
static const struct Heading {
    const char *name;
    bool is_time, is_relative;
    double scale, most;
} HEADINGS[] = {
    {"year", true, false, 1, 1e7},
    {"years", true, false, 1, 1e7},
    {"yearbp", true, false, -1, 1e7},
    {"yearsbp", true, false, -1, 1e7},
    {"ela", false, false, 1, 1e5},
    {"elam", false, false, 1, 1e5},
    {"elaft", false, false, 0.3048, 1e5},
    {"elachange", false, true, 1, 1e5},
    {"elachangem", false, true, 1, 1e5},
    {"warming", false, true, METRES_PER_KELVIN, 50},
    {"warmingc", false, true, METRES_PER_KELVIN, 50},
    {"warmingk", false, true, METRES_PER_KELVIN, 50},
};

// The time's column comes first in each pair.
typedef struct Header {
    size_t line;
    char separator, decimal;
    int columns[2], count;
    const struct Heading *headings[2];
    bool is_ambiguous;
} Header;

static const struct Heading *heading_of(const char *field) {
    char letters[32];
    size_t count = 0;
    for (; *field && count + 1 < sizeof letters; field++)
        if (isalnum((unsigned char)*field) && !(*field & 0x80))
            letters[count++] = (char)tolower(*field);
    letters[count] = '\0';
    for (size_t h = 0; h < COUNT_OF(HEADINGS); h++)
        if (strcmp(letters, HEADINGS[h].name) == 0)
            return &HEADINGS[h];
    return NULL;
}

// Titles and notes may come before it.
static bool find_header(const Table *table, Fields *fields, Header *header) {
    for (size_t line = 0; line < table->lines.count && line < 100; line++)
        for (const char *separator = ",;\t| "; *separator; separator++) {
            *header = (Header){line, *separator};
            table_split(table, line, *separator, fields);
            for (int c = 0; c < fields->count; c++) {
                const struct Heading *heading = heading_of(fields->items[c]);
                if (!heading)
                    continue;
                header->is_ambiguous |= header->headings[!heading->is_time] != NULL;
                header->headings[!heading->is_time] = heading, header->columns[!heading->is_time] = c;
            }
            header->count = fields->count;
            if (header->headings[0] && header->headings[1])
                return !header->is_ambiguous ||
                       bad_row(table, line, "has two columns of years or of climate; keep one of each");
        }
    return bad_input(
        table->ctx,
        "%s: has no header with `year` and one of `ela`, `ela_change` and `warming`; add one, as in year,ela",
        table->path);
}

// Numbers such as 2,900 are read by the mark that another proves, if the separator does not tell.
static void settle_decimal_mark(const Table *table, Fields *fields, Header *header) {
    for (size_t line = header->line + 1; line < table->lines.count && !header->decimal; line++) {
        table_split(table, line, header->separator, fields);
        for (int k = 0; k < 2 && !header->decimal; k++) {
            const char *field = field_at(fields, header->columns[k]), *last_group = strrchr(field, ' ');
            header->decimal = field_decimal_mark(last_group ? last_group + 1 : field);
        }
    }
    if (!header->decimal && header->separator == ',')
        header->decimal = '.';
}

static bool read_number(const Table *table, size_t line, const Header *header, int k, const char *field,
                        double *value) {
    const struct Heading *heading = header->headings[k];
    if (!header->decimal && strpbrk(field, ".,"))
        return bad_row(table, line,
                       "'%s' may have decimals or thousands; write it without a mark, or with fewer decimals", field);
    const char *rest = field_number(field, header->decimal ? header->decimal : '.', value);
    if (!rest || *rest)
        return bad_row(table, line, "'%s' is not a number; give a plain one for `%s`", field, heading->name);
    if (fabs(*value) > heading->most)
        return bad_row(table, line, "%s is out of range for `%s`; keep it within %g of zero", field, heading->name,
                       heading->most);
    *value *= heading->scale;
    return true;
}

static bool read_rows(const Table *table, Fields *fields, const Header *header, ElaHistory *history) {
    double way = 0; // in which the years run
    for (size_t line = header->line + 1; line < table->lines.count; line++) {
        table_split(table, line, header->separator, fields);
        const char *year = field_at(fields, header->columns[0]), *height = field_at(fields, header->columns[1]);
        if (fields->items[0][0] == '#' || heading_of(year))
            continue;
        if (fields->filled > header->count)
            return bad_row(table, line, "has more fields than the header; check its separators and decimal marks");
        ElaRow row;
        if (!read_number(table, line, header, 0, year, &row.year))
            return false;
        if (field_is_missing(height)) {
            context_warn(table->ctx, "%s: line %zu has no climate, and is left out", table->path,
                         table->lines.items[line].number);
            continue;
        }
        if (!read_number(table, line, header, 1, height, &row.height))
            return false;
        double gap = history->rows.count ? row.year - history->rows.items[history->rows.count - 1].year : NAN;
        if (gap == 0 || gap * way < 0)
            return bad_row(table, line, "the year %s is repeated or out of order; sort the rows", year);
        way = isnan(gap) ? 0 : gap;
        if (!ARRAY_PUSH(table->ctx, &history->rows, row))
            return false;
    }
    return history->rows.count >= 2 ||
           bad_input(table->ctx, "%s: a history needs two rows or more; for a steady climate, give --ela", table->path);
}

static void count_from_earliest(ElaHistory *history) {
    ElaRow *rows = history->rows.items;
    size_t last = history->rows.count - 1;
    bool falls = rows[last].year < rows[0].year;
    for (size_t k = 0; falls && k < last - k; k++) {
        ElaRow kept = rows[k];
        rows[k] = rows[last - k], rows[last - k] = kept;
    }
    for (size_t k = last + 1; k-- > 0;)
        rows[k].year -= rows[0].year;
}

bool ela_history_read(Context *ctx, const char *path, ElaHistory *history) {
    *history = (ElaHistory){0};
    Table table;
    Header header;
    Fields *fields = table_read(ctx, path, SIZE_MAX, &table) ? NEW(ctx, Fields, 1) : NULL;
    bool ok = fields && find_header(&table, fields, &header);
    if (ok)
        settle_decimal_mark(&table, fields, &header);
    ok = ok && read_rows(&table, fields, &header, history);
    if (ok)
        history->is_relative = header.headings[1]->is_relative, count_from_earliest(history);
    free(fields);
    table_free(&table);
    return ok;
}

// The first row that is after a year, or the count.
static size_t row_after(const ElaHistory *history, double year) {
    size_t low = 0, high = history->rows.count;
    while (low < high)
        if (history->rows.items[(low + high) / 2].year > year)
            high = (low + high) / 2;
        else
            low = (low + high) / 2 + 1;
    return low;
}

static double height_at(const ElaHistory *history, size_t after, double year) {
    const ElaRow *a = &history->rows.items[after - (after > 0)],
                 *b = &history->rows.items[after - (after == history->rows.count)];
    return a == b ? a->height : a->height + (b->height - a->height) * (year - a->year) / (b->year - a->year);
}

double ela_history_mean(const ElaHistory *history, double from, double to) {
    size_t after = row_after(history, from);
    if (!(to > from))
        return height_at(history, after, from);
    double sum = 0;
    for (double start = from; start < to; after++) {
        double end = after < history->rows.count ? fmin(history->rows.items[after].year, to) : to;
        sum += (end - start) * height_at(history, after, (start + end) / 2);
        start = end;
    }
    return sum / (to - from);
}
