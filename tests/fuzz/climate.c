// Fuzzes the reader of climate histories, and sampling what it reads.
#include "base/maths.h"
#include "formats/ela_history.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Context ctx;
    ElaHistory history = {0};
    fuzz_open(&ctx);
    bool ok = ela_history_read(&ctx, fuzz_file("climate.csv", data, size), &history);
    if (ok && !isfinite(ela_history_mean(&history, 0, 100) + ela_history_mean(&history, 50, 50)))
        abort();
    ARRAY_FREE(&history.rows);
    fuzz_close(&ctx, ok);
    fuzz_remove("climate.csv");
    return 0;
}
