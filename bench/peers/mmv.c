/* Times libpcp_mmv. Usage: mmv FILE HANDLE_UPDATES NAMED_UPDATES. Prints CPU nanoseconds for one of each. */
#include <pcp/pmapi.h>
#include <pcp/mmv_stats.h>

#define METRICS 100

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(int argc, char **argv)
{
    static char names[METRICS][16];
    if (argc != 4) return 2;
    long by_handle = atol(argv[2]), by_name = atol(argv[3]);
    pmUnits count = MMV_UNITS(0, 0, 1, 0, 0, 0);

    mmv_registry_t *registry = mmv_stats_registry(argv[1], 1, 0);
    for (int item = 0; item < METRICS; item++) {
        snprintf(names[item], sizeof names[item], "metric%d", item);
        mmv_stats_add_metric(registry, names[item], item, MMV_TYPE_U64, MMV_SEM_COUNTER, count, 0, NULL, NULL);
    }
    void *file = mmv_stats_start(registry);
    if (!file) return 1;
    pmAtomValue *first = mmv_lookup_value_desc(file, names[0], NULL);

    /* Both calls go into a shared library, so the compiler cannot fold the loops. */
    double start = cpu_ns();
    for (long turn = 0; turn < by_handle; turn++) mmv_inc(file, first);
    double middle = cpu_ns();
    for (long turn = 0; turn < by_name; turn++) mmv_stats_inc(file, names[METRICS - 1], NULL);
    printf("%f %f\n", (middle - start) / by_handle, (cpu_ns() - middle) / by_name);
    return 0;
}
