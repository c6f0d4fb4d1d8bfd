/** The metrics that event records carry as parameters. */
export const PARAMETER_IDS = {
  stdout: { cluster: 0, item: 3 },
  stderr: { cluster: 1, item: 0 },
  partial: { cluster: 1, item: 1 },
} as const;
