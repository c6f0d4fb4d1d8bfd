/** Where commands and system tools are looked for, whatever the caller's `PATH`. */
export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
