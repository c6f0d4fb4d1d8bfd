import { packPmid } from '../../model/ids.js';
import type { RunServices } from '../clients/run.js';

/** The metrics that event records carry as parameters. */
export const PARAMETER_IDS = {
  stdout: { cluster: 0, item: 3 },
  stderr: { cluster: 1, item: 0 },
  partial: { cluster: 1, item: 1 },
  nuls: { cluster: 1, item: 2 },
} as const;

export function parameterPmids(domain: number): RunServices['pmids'] {
  const { stdout, stderr, partial, nuls } = PARAMETER_IDS;
  return {
    stdout: packPmid(domain, stdout),
    stderr: packPmid(domain, stderr),
    partial: packPmid(domain, partial),
    nuls: packPmid(domain, nuls),
  };
}
