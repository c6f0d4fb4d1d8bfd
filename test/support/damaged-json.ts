import fc from 'fast-check';

const pathsIn = (value) =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => [
        [key],
        ...pathsIn(inner).map((path) => [key, ...path]),
      ])
    : [];

/** The JSON of a good value with one part replaced or missing, or cut short. */
export function damaged(good) {
  const replacements = fc.oneof(
    fc.jsonValue(),
    fc.constantFrom(undefined, -1, 0, 1, 0.5, 2 ** 53 - 1, '', []),
  );
  const altered = fc.tuple(fc.constantFrom(...pathsIn(good)), replacements).map(([path, replacement]) => {
    const copy = structuredClone(good);
    path.slice(0, -1).reduce((inner, key) => inner[key], copy)[path.at(-1)] = replacement;
    return JSON.stringify(copy);
  });
  const text = JSON.stringify(good);
  const cut = fc.nat(text.length).map((length) => text.slice(0, length));
  return fc.oneof({ arbitrary: altered, weight: 9 }, cut);
}
