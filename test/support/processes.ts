import { readFileSync, readdirSync, readlinkSync } from 'node:fs';

/** Every process, with its state (`Z` for a zombie), parent and group. */
export function processes() {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
        const [state, parent, group, ...rest] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
        return [
          {
            pid: Number(pid),
            state,
            parent: Number(parent),
            group: Number(group),
            ticks: Number(rest[8]) + Number(rest[9]),
          },
        ];
      } catch {
        return []; // It has just gone.
      }
    });
}

export const liveMembers = (groups) =>
  processes().filter(({ group, state }) => groups.includes(group) && state !== 'Z');

/** The pids of the live workers that this process has started. */
export const workersOf = (agent) =>
  processes()
    .filter(
      ({ parent, state, pid }) =>
        parent === agent && state !== 'Z' && commandLineOf(pid).includes('/worker/main.js'),
    )
    .map(({ pid }) => pid);

function commandLineOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

/** What a process has open. */
export const openPaths = (pid) =>
  readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return []; // It has just been closed.
    }
  });

export const descriptorCount = (pid) => readdirSync(`/proc/${pid}/fd`).length;
