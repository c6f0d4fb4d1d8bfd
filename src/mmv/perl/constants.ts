import { SEMANTICS_CODES } from '../../model/metric.js';
import { FLAGS, MMV_TYPES } from '../format.js';

export const MMV_INDOM_NULL = 0xffffffff;

export const MMV_FLAG_NOPREFIX = FLAGS.noPrefix;
export const MMV_FLAG_PROCESS = FLAGS.process;
export const MMV_FLAG_SENTINEL = FLAGS.sentinel;

export const MMV_TYPE_NOSUPPORT = 0xffffffff;
export const MMV_TYPE_I32 = MMV_TYPES.i32;
export const MMV_TYPE_U32 = MMV_TYPES.u32;
export const MMV_TYPE_I64 = MMV_TYPES.i64;
export const MMV_TYPE_U64 = MMV_TYPES.u64;
export const MMV_TYPE_FLOAT = MMV_TYPES.float;
export const MMV_TYPE_DOUBLE = MMV_TYPES.double;
export const MMV_TYPE_STRING = MMV_TYPES.string;
/** Perl's number. The file's is 9, which is accepted too. */
export const MMV_TYPE_ELAPSED = 10;

export const MMV_SEM_COUNTER = SEMANTICS_CODES.counter;
export const MMV_SEM_INSTANT = SEMANTICS_CODES.instant;
export const MMV_SEM_DISCRETE = SEMANTICS_CODES.discrete;

export const MMV_SPACE_BYTE = 0;
export const MMV_SPACE_KBYTE = 1;
export const MMV_SPACE_MBYTE = 2;
export const MMV_SPACE_GBYTE = 3;
export const MMV_SPACE_TBYTE = 4;

export const MMV_TIME_NSEC = 0;
export const MMV_TIME_USEC = 1;
export const MMV_TIME_MSEC = 2;
export const MMV_TIME_SEC = 3;
export const MMV_TIME_MIN = 4;
export const MMV_TIME_HOUR = 5;

export const MMV_COUNT_ONE = 0;

// For `mmv_extraunits`: each unit, then its scales.
export const MMV_UNIT_TEMPERATURE = 1;
export const MMV_TEMPERATURE_C = 1;
export const MMV_TEMPERATURE_F = 2;
export const MMV_TEMPERATURE_K = 3;

export const MMV_UNIT_VOLTAGE = 2;
export const MMV_VOLTAGE_V = 1;
export const MMV_VOLTAGE_mV = 2;
export const MMV_VOLTAGE_uV = 3;

export const MMV_UNIT_CURRENT = 3;
export const MMV_CURRENT_A = 1;
export const MMV_CURRENT_mA = 2;
export const MMV_CURRENT_uA = 3;

export const MMV_UNIT_POWER = 4;
export const MMV_POWER_kW = 1;
export const MMV_POWER_W = 2;
export const MMV_POWER_mW = 3;
export const MMV_POWER_uW = 4;
