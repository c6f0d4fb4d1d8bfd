// Nobody mistypes a longer name, and comparing costs the square of the length.
const MAX_NAME_LENGTH = 100;

/** The candidate that a mistyped name most likely meant, if any is near enough. */
export function closestName(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > MAX_NAME_LENGTH) return undefined;
  let closest: string | undefined;
  let limit = Math.max(1, Math.floor(name.length / 3));
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) > limit) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance > limit) continue;
    closest = candidate;
    limit = distance - 1;
  }
  return closest;
}

/** Counts an insertion, a deletion, a replacement or a swap of neighbours as one edit. */
function editDistance(from: string, to: string): number {
  let twoBack: number[] = [];
  let previous = Array.from({ length: to.length + 1 }, (_, column) => column);
  const cost = (row: number[], column: number): number => row[column] ?? Infinity;
  for (let i = 0; i < from.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < to.length; j++) {
      const replace = cost(previous, j) + (from[i] === to[j] ? 0 : 1);
      const swap = from[i] === to[j - 1] && from[i - 1] === to[j] ? cost(twoBack, j - 1) + 1 : Infinity;
      row.push(Math.min(replace, swap, cost(row, j) + 1, cost(previous, j + 1) + 1));
    }
    [twoBack, previous] = [previous, row];
  }
  return cost(previous, to.length);
}
