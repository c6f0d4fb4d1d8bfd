import { PM_ERR, PcpError } from '../model/errors.js';

/** Settles as the work does, or rejects with `PM_ERR_AGAIN` after `ms`. The work itself goes on. */
export function withDeadline<Result>(work: Promise<Result>, ms: number, message?: string): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new PcpError(PM_ERR.AGAIN, message)), ms);
    work.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
