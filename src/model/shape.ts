import * as z from 'zod/mini';

export const count = z.int().check(z.gte(0));

/** The length is checked first, so that a huge list costs nothing to refuse. */
export function listOf<Item extends z.ZodMiniType>(
  item: Item,
  most: number,
): z.ZodMiniType<z.output<Item>[]> {
  return z.pipe(
    z.custom<z.input<Item>[]>((list) => Array.isArray(list) && list.length <= most),
    z.array(item),
  );
}

/** Checks JSON that this process did not make. The error starts with `complaint`, and names the first bad key. */
export function parseShape<Shape>(shape: z.ZodMiniType<Shape>, value: unknown, complaint: string): Shape {
  const result = shape.safeParse(value);
  if (result.success) return result.data;
  throw new Error(`${complaint}: bad ${result.error.issues[0]?.path.join('.') || 'outline'}`);
}
