"""Writes the archive benchmark's records through pcp.pmi, and prints the CPU seconds that took."""
import sys
import time

import cpmapi
from pcp import pmi

START = 1700000000
base, records, values = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])

before = time.process_time()
log = pmi.pmiLogImport(base)
log.pmiSetVersion(3)
count = log.pmiUnits(0, 0, 1, 0, 0, 0)
handles = []
for metric in range(values):
    name = f"bench.m{metric}"
    pmid = log.pmiID(245, 0, metric)
    log.pmiAddMetric(name, pmid, cpmapi.PM_TYPE_U64, cpmapi.PM_INDOM_NULL, cpmapi.PM_SEM_COUNTER, count)
    handles.append((log.pmiGetHandle(name, None), metric + 1))

put = log.pmiPutValueHandle
for record in range(records):
    for handle, step in handles:
        put(handle, b"%d" % (record * step))
    log.pmiWrite(START + record, 0)
log.pmiEnd()
print(time.process_time() - before)
