import * as z from 'zod/mini';
import { count } from '../../model/shape.js';

const text = z.string();
const causes = z.array(z.object({ reason: text, count }));

/** The part of `Findings` that `status` shows. Their line numbers are no file's, so they are left out. */
const shape = z.object({
  metrics: z.array(
    z.object({
      name: text,
      missed: causes,
      skipped: z.optional(z.object({ count, text, hint: z.optional(text) })),
    }),
  ),
  unread: causes,
  samples: z.array(z.object({ text, reasons: z.array(text) })),
  errors: z.array(z.object({ where: text, count, message: text })),
  warnings: z.array(z.object({ message: text })),
});

export type ShownFindings = z.infer<typeof shape>;

/** They come from a worker, which may send anything. */
export function checkFindings(json: string | undefined): ShownFindings | undefined {
  try {
    return json === undefined ? undefined : shape.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}
