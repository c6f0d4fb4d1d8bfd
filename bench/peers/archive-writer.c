/*
 * Writes the archive benchmark's records through libpcp_import, and prints the CPU seconds that took.
 * Usage: archive-writer BASE RECORDS VALUES handles|result
 */
#include <pcp/pmapi.h>
#include <pcp/import.h>
#include <time.h>

#define START 1700000000

static int check(int status) {
    if (status >= 0) return status;
    fprintf(stderr, "%s\n", pmiErrStr(status));
    exit(1);
}

/* The usual way, which takes values as text. */
static void write_by_handles(int records, int values, const int *handles) {
    char text[24];
    for (int record = 0; record < records; record++) {
        for (int metric = 0; metric < values; metric++) {
            snprintf(text, sizeof text, "%d", record * (metric + 1));
            check(pmiPutValueHandle(handles[metric], text));
        }
        check(pmiWrite(START + record, 0));
    }
}

/* The fastest way: one pmResult, built once and changed in place. */
static void write_by_result(int records, int values) {
    const int block_bytes = PM_VAL_HDR_SIZE + sizeof(uint64_t);
    pmResult *result = calloc(1, sizeof(pmResult) + values * sizeof(pmValueSet *));
    result->numpmid = values;
    for (int metric = 0; metric < values; metric++) {
        pmValueBlock *block = calloc(1, block_bytes);
        block->vtype = PM_TYPE_U64;
        block->vlen = block_bytes;
        pmValueSet *set = result->vset[metric] = calloc(1, sizeof(pmValueSet));
        *set = (pmValueSet){pmiID(245, 0, metric), 1, PM_VAL_DPTR, {{PM_IN_NULL, {.pval = block}}}};
    }
    for (int record = 0; record < records; record++) {
        result->timestamp.tv_sec = START + record;
        for (int metric = 0; metric < values; metric++) {
            uint64_t value = record * (metric + 1);
            memcpy((char *)result->vset[metric]->vlist[0].value.pval + PM_VAL_HDR_SIZE, &value, sizeof value);
        }
        check(pmiPutResult(result));
    }
}

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    int records = atoi(argv[2]), values = atoi(argv[3]), handles[values];
    clock_t before = clock();
    check(pmiStart(argv[1], 0));
    check(pmiSetVersion(3));
    for (int metric = 0; metric < values; metric++) {
        char name[24];
        snprintf(name, sizeof name, "bench.m%d", metric);
        pmUnits count = pmiUnits(0, 0, 1, 0, 0, 0);
        check(pmiAddMetric(name, pmiID(245, 0, metric), PM_TYPE_U64, PM_INDOM_NULL, PM_SEM_COUNTER, count));
        handles[metric] = check(pmiGetHandle(name, NULL));
    }
    if (strcmp(argv[4], "result") == 0) write_by_result(records, values);
    else write_by_handles(records, values, handles);
    check(pmiEnd());
    printf("%f\n", (double)(clock() - before) / CLOCKS_PER_SEC);
    return 0;
}
