export { PM_ERR, PcpError } from '../model/errors.js';
export { ConnectionError } from './channel.js';
export { connect } from './connect.js';
export type { CallOptions, Line, MetricValue, ParameterValues, Pmcd, Run, RunEnding } from './types.js';
