export interface PrintedValue {
  readonly name: string;
  readonly instance: string | undefined;
  readonly value: number;
}

/** The numbers that `pminfo -f` printed for the metrics below `subtree`, by their names within it. */
export function valuesBelow(subtree: string, output: string): PrintedValue[] {
  return [...output.matchAll(/^(\S+)\n((?: .*\n)*)/gm)]
    .filter(([, fullName]) => fullName?.startsWith(`${subtree}.`))
    .flatMap(([, fullName = '', rows = '']) =>
      Array.from(rows.matchAll(/(?:or "(.*)"\] )?value (\S+)/g), ([, instance, value]) => ({
        name: fullName.slice(subtree.length + 1),
        instance,
        value: Number(value),
      })),
    );
}
