// Roll calls, and the exchanges that follow them.
#include "compute/cluster.h"

#include <math.h>
#include <string.h>

enum { FEWEST_STRIP_ROWS = 8, FEWEST_STRIP_CELLS = 4096 };

typedef enum Call {
    CALL_END,
    CALL_AGREE,
    CALL_MOST,
    CALL_SIZES,
    CALL_GATHER,
    CALL_HALOS,
    CALL_JOIN,
    CALL_SWAP,
    CALL_COUNT,
    CALL_EXCHANGE,
    CALL_RUNS
} Call;

// One rank's answer.
typedef struct Roll {
    uint8_t call, work;
    uint8_t status, is_at_fault; // at the end
    uint32_t check;              // which all must share
    double values[2];
} Roll;

typedef struct ClusterLink {
    Cluster whole, alone;
    Carrier carrier;
    Traffic traffic[WORK_COUNT];
    size_t meetings;
    int alarms;       // taken in this run
    bool was_stopped; // by another rank's failure
    Roll rolls[];     // the last call's
} ClusterLink;

Cluster *cluster_create(Context *ctx, Cluster place, Carrier carrier) {
    ClusterLink *link = memory_new(ctx, 1, sizeof *link + (size_t)place.size * sizeof(Roll));
    if (!link)
        return NULL;
    place.link = link;
    link->whole = link->alone = place, link->carrier = carrier;
    link->alone.rank = 0, link->alone.size = 1;
    return &link->whole;
}

const Cluster *cluster_leave(Context *ctx) {
    const Cluster *cluster = ctx->cluster;
    ctx->cluster = cluster ? &cluster->link->alone : NULL;
    return cluster;
}

const Traffic *cluster_traffic(const Context *ctx) {
    return ctx->cluster->link->traffic;
}

size_t cluster_meetings(const Context *ctx) {
    return ctx->cluster->link->meetings;
}

static bool stop_for_another(Context *ctx) {
    ctx->cluster->link->was_stopped |= context_running(ctx);
    context_record(ctx, STATUS_CANCELLED, "interrupted");
    return false;
}

static bool disagree(Context *ctx) {
    return run_failed(ctx, "the ranks no longer agree; give all the same build, the same files and like devices");
}

void cluster_heed_alarm(Context *ctx) {
    ClusterLink *link = ctx->cluster ? ctx->cluster->link : NULL;
    if (link && link->whole.size > 1 && link->carrier.take_alarm(link->carrier.user))
        link->alarms++, stop_for_another(ctx);
}

static void answer(ClusterLink *link, Roll roll) {
    Traffic *traffic = &link->traffic[roll.work];
    link->carrier.gather(link->carrier.user, &roll, sizeof roll, link->rolls);
    double others = (double)(link->whole.size - 1) * sizeof roll;
    traffic->sent += others, traffic->received += others, link->meetings++;
}

// Its result is the same on every rank that has not failed, so these can go on to an exchange without a further check.
static bool call_roll(Context *ctx, Call call, Work work, uint64_t check, const double *values) {
    if (!context_running(ctx))
        return false;
    ClusterLink *link = ctx->cluster->link;
    Roll own = {(uint8_t)call, (uint8_t)work, .check = (uint32_t)(check ^ check >> 32)};
    if (values)
        memcpy(own.values, values, sizeof own.values);
    answer(link, own);
    bool agree = true;
    for (const Roll *roll = link->rolls; roll < link->rolls + link->whole.size; roll++) {
        if (roll->status != STATUS_OK)
            return stop_for_another(ctx);
        agree &= roll->call == own.call && roll->work == own.work && roll->check == own.check;
    }
    return agree || disagree(ctx);
}

static void post(ClusterLink *link, Work work, int rank, const void *data, size_t size) {
    if (size)
        link->carrier.send(link->carrier.user, rank, data, size);
    link->traffic[work].sent += (double)size;
}

static void expect(ClusterLink *link, Work work, int rank, void *data, size_t size) {
    if (size)
        link->carrier.receive(link->carrier.user, rank, data, size);
    link->traffic[work].received += (double)size;
}

static bool complete(ClusterLink *link, Work work) {
    link->carrier.wait(link->carrier.user);
    link->traffic[work].exchanges++;
    return true;
}

static void adopt_failure(Context *ctx, int culprit) {
    ClusterLink *link = ctx->cluster->link;
    for (int rank = 0; link->whole.rank == culprit && rank < link->whole.size; rank++)
        post(link, WORK_CONTROL, rank, ctx->message, rank == culprit ? 0 : sizeof ctx->message);
    expect(link, WORK_CONTROL, culprit, ctx->message, link->whole.rank == culprit ? 0 : sizeof ctx->message);
    complete(link, WORK_CONTROL);
    ctx->status = (Status)link->rolls[culprit].status;
    if (culprit > 0)
        context_note(ctx, "rank %d has stopped the run", culprit);
}

bool cluster_conclude(Context *ctx, bool ok) {
    if (!ok)
        context_record(ctx, STATUS_FAILED, "the run failed without a reason; please report this");
    if (cluster_size(ctx) == 1)
        return ok;
    ClusterLink *link = ctx->cluster->link;
    Roll own = {CALL_END, WORK_CONTROL, (uint8_t)ctx->status, ctx->status != STATUS_OK && !link->was_stopped};
    if (own.is_at_fault)
        link->carrier.raise_alarm(link->carrier.user);
    for (int ended = 0; ended < link->whole.size;) { // those that are at another call fail there, and come here next
        answer(link, own);
        ended = 0;
        for (int rank = 0; rank < link->whole.size; rank++)
            ended += link->rolls[rank].call == CALL_END;
    }
    int culprit = -1, alarms = 0;
    for (int rank = link->whole.size; rank-- > 0;)
        if (link->rolls[rank].is_at_fault)
            culprit = rank, alarms += rank != link->whole.rank;
    while (link->alarms < alarms) // none may be left for the next run
        link->alarms += link->carrier.take_alarm(link->carrier.user) != 0;
    if (culprit >= 0)
        adopt_failure(ctx, culprit);
    answer(link, own); // and no rank may raise the next run's while another still counts this one's
    memset(link->traffic, 0, sizeof link->traffic);
    link->alarms = 0, link->meetings = 0, link->was_stopped = false;
    return culprit < 0;
}

bool cluster_agree(Context *ctx, uint64_t value) {
    return cluster_size(ctx) == 1 || call_roll(ctx, CALL_AGREE, WORK_CONTROL, value, NULL);
}

static void find_most(const ClusterLink *link, double most[2]) {
    for (int rank = 0; rank < link->whole.size; rank++)
        for (int k = 0; k < 2; k++)
            most[k] = fmax(most[k], link->rolls[rank].values[k]);
}

double cluster_most(Context *ctx, double value) {
    double most[2] = {value};
    if (cluster_size(ctx) > 1 && call_roll(ctx, CALL_MOST, WORK_CONTROL, 0, most))
        find_most(ctx->cluster->link, most);
    return most[0];
}

size_t cluster_count(Context *ctx, size_t own, size_t *before) {
    size_t sum = 0, earlier = 0;
    if (cluster_size(ctx) == 1 || !call_roll(ctx, CALL_COUNT, WORK_CONTROL, 0, (double[2]){(double)own}))
        sum = own;
    else
        for (int rank = 0; rank < cluster_size(ctx); sum += (size_t)ctx->cluster->link->rolls[rank++].values[0])
            earlier = rank == cluster_rank(ctx) ? sum : earlier;
    if (before)
        *before = earlier;
    return sum;
}

bool cluster_past_deadline(Context *ctx) {
    return isfinite(ctx->deadline) && cluster_most(ctx, context_past_deadline(ctx)) > 0;
}

static bool make_room(Context *ctx, Mail *mail) {
    const ClusterLink *link = ctx->cluster->link;
    size_t total = 0;
    if (!(mail->unread = memory_new(ctx, (size_t)link->whole.size, sizeof *mail->unread)))
        return false;
    for (int rank = 0; rank < link->whole.size; rank++)
        mail->unread[rank][0] = total, mail->unread[rank][1] = total += (size_t)link->rolls[rank].values[0];
    return (mail->bytes = NEW(ctx, uint8_t, total)) != NULL;
}

static bool post_to_self(Context *ctx, const Bytes *own, Mail *mail) {
    if (!(mail->unread = memory_new(ctx, 1, sizeof *mail->unread)))
        return false;
    mail->unread[0][1] = own->count;
    return (mail->bytes = memory_copy(ctx, own->items, own->count, 1)) != NULL;
}

bool cluster_gather(Context *ctx, Work work, size_t items, const Bytes *own, Audience audience, Mail *mail) {
    *mail = (Mail){ctx};
    if (cluster_size(ctx) == 1)
        return post_to_self(ctx, own, mail);
    ClusterLink *link = ctx->cluster->link;
    const int me = link->whole.rank;
    const bool hears = audience == TO_ALL || me == 0;
    if (!call_roll(ctx, CALL_SIZES, work, items, (double[2]){(double)own->count}) || (hears && !make_room(ctx, mail)) ||
        !call_roll(ctx, CALL_GATHER, work, 0, NULL))
        return false;
    for (int rank = 0; rank < link->whole.size; rank++) {
        if (hears && rank != me)
            expect(link, work, rank, mail->bytes + mail->unread[rank][0], mail_left(mail, rank));
        else if (hears && own->count)
            memcpy(mail->bytes + mail->unread[rank][0], own->items, own->count);
        if (rank != me && (audience == TO_ALL || rank == 0))
            post(link, work, rank, own->items, own->count);
    }
    return complete(link, work);
}

bool cluster_exchange(Context *ctx, Work work, const Bytes *out, Mail *mail) {
    *mail = (Mail){ctx};
    if (cluster_size(ctx) == 1)
        return post_to_self(ctx, out, mail);
    ClusterLink *link = ctx->cluster->link;
    if (!call_roll(ctx, CALL_SIZES, work, 0, NULL))
        return false;
    for (int rank = 0; rank < link->whole.size; rank++) {
        double *sizes = link->rolls[rank].values; // the one that comes, and the one that goes
        sizes[0] = sizes[1] = (double)out[rank].count;
        if (rank != link->whole.rank)
            expect(link, work, rank, sizes, sizeof *sizes), post(link, work, rank, sizes + 1, sizeof *sizes);
    }
    link->carrier.wait(link->carrier.user);
    if (!make_room(ctx, mail) || !call_roll(ctx, CALL_EXCHANGE, work, 0, NULL))
        return false;
    for (int rank = 0; rank < link->whole.size; rank++) {
        uint8_t *block = mail->bytes + mail->unread[rank][0];
        if (rank != link->whole.rank)
            expect(link, work, rank, block, mail_left(mail, rank)),
                post(link, work, rank, out[rank].items, out[rank].count);
        else if (out[rank].count)
            memcpy(block, out[rank].items, out[rank].count);
    }
    return complete(link, work);
}

bool cluster_join_runs(Context *ctx, Work work, void *array, size_t first, size_t size, Audience audience) {
    if (cluster_size(ctx) == 1)
        return true;
    ClusterLink *link = ctx->cluster->link;
    const bool hears = audience == TO_ALL || cluster_leads(ctx);
    if (!call_roll(ctx, CALL_RUNS, work, audience, (double[2]){(double)first, (double)size}))
        return false;
    for (int rank = 0; rank < link->whole.size; rank++) {
        const double *run = link->rolls[rank].values;
        if (rank != link->whole.rank && hears && run[1] > 0)
            expect(link, work, rank, (uint8_t *)array + (size_t)run[0], (size_t)run[1]);
        if (rank != link->whole.rank && (audience == TO_ALL || rank == 0) && size)
            post(link, work, rank, (uint8_t *)array + (hears ? first : 0), size);
    }
    return complete(link, work);
}

size_t mail_left(const Mail *mail, int rank) {
    return mail->unread[rank][1] - mail->unread[rank][0];
}

const void *mail_take(Mail *mail, int rank, size_t size) {
    if (size > mail_left(mail, rank)) {
        disagree(mail->ctx);
        return NULL;
    }
    mail->unread[rank][0] += size;
    return mail->bytes + mail->unread[rank][0] - size;
}

bool mail_copy(Mail *mail, int rank, void *to, size_t size) {
    const void *from = mail_take(mail, rank, size);
    if (from && size)
        memcpy(to, from, size);
    return from != NULL;
}

const char *mail_text(Mail *mail, int rank) {
    const uint8_t *first = mail->bytes + mail->unread[rank][0], *end = memchr(first, 0, mail_left(mail, rank));
    return mail_take(mail, rank, end ? (size_t)(end - first) + 1 : SIZE_MAX);
}

void mail_free(Mail *mail) {
    free(mail->bytes);
    free(mail->unread);
    *mail = (Mail){0};
}

bool cluster_splits(const Context *ctx, int columns, int rows) {
    int each = rows / cluster_size(ctx);
    return cluster_size(ctx) > 1 && each >= FEWEST_STRIP_ROWS && (double)each * columns >= FEWEST_STRIP_CELLS;
}

Strip cluster_strip(const Context *ctx, int rows, int rank) {
    return (Strip){(int)((int64_t)rows * rank / cluster_size(ctx)),
                   (int)((int64_t)rows * (rank + 1) / cluster_size(ctx))};
}

int cluster_row_owner(const Context *ctx, int rows, int row) {
    return (int)((((int64_t)row + 1) * cluster_size(ctx) - 1) / rows);
}

bool cluster_trade_halos(Context *ctx, Strip strip, int depth, const Plane *planes, size_t count, double *most) {
    ClusterLink *link = ctx->cluster->link;
    const int me = link->whole.rank;
    if (!call_roll(ctx, CALL_HALOS, WORK_HALOS, planes->row_size, most))
        return false;
    if (most)
        find_most(link, most);
    for (const Plane *plane = planes; plane < planes + count; plane++) {
        size_t size = (size_t)depth * plane->row_size;
        uint8_t *first = plane->rows, *end = first + (size_t)(strip.end - strip.first) * plane->row_size;
        if (me > 0)
            expect(link, WORK_HALOS, me - 1, first - size, size), post(link, WORK_HALOS, me - 1, first, size);
        if (me + 1 < link->whole.size)
            expect(link, WORK_HALOS, me + 1, end, size), post(link, WORK_HALOS, me + 1, end - size, size);
    }
    return complete(link, WORK_HALOS);
}

static Plane part_of(Plane plane, Strip strip) {
    return (Plane){(uint8_t *)plane.rows + (size_t)strip.first * plane.row_size,
                   (size_t)(strip.end - strip.first) * plane.row_size};
}

bool cluster_join_strips(Context *ctx, int rows, Plane plane) {
    ClusterLink *link = ctx->cluster->link;
    if (!call_roll(ctx, CALL_JOIN, WORK_HALOS, (uint64_t)rows << 32 | plane.row_size, NULL))
        return false;
    Plane own = part_of(plane, cluster_strip(ctx, rows, link->whole.rank));
    for (int rank = 0; rank < link->whole.size; rank++) {
        Plane other = part_of(plane, cluster_strip(ctx, rows, rank));
        if (rank == link->whole.rank)
            continue;
        expect(link, WORK_HALOS, rank, other.rows, other.row_size);
        post(link, WORK_HALOS, rank, own.rows, own.row_size);
    }
    return complete(link, WORK_HALOS);
}

bool cluster_swap(Context *ctx, Work work, const Bytes out[2], Bytes in[2], double *most) {
    ClusterLink *link = ctx->cluster->link;
    const int beside[2] = {link->whole.rank - 1, link->whole.rank + 1};
    const bool exists[2] = {beside[0] >= 0, beside[1] < link->whole.size};
    if (!call_roll(ctx, CALL_SIZES, work, 0, (double[2]){(double)out[0].count, (double)out[1].count}))
        return false;
    for (int side = 0; side < 2; side++) {
        size_t size = exists[side] ? (size_t)link->rolls[beside[side]].values[!side] : 0;
        in[side].count = ARRAY_RESERVE(ctx, &in[side], size) ? size : 0;
    }
    if (!call_roll(ctx, CALL_SWAP, work, 0, most))
        return false;
    if (most)
        find_most(link, most);
    for (int side = 0; side < 2; side++) {
        expect(link, work, beside[side], in[side].items, in[side].count);
        post(link, work, beside[side], out[side].items, exists[side] ? out[side].count : 0);
    }
    return complete(link, work);
}
