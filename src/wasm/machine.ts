import { moduleOf, vector, type Code } from './code.js';

export const PAGE_BYTES = 65_536;

export type Compiled = (argument: number) => number;

/** Some memory, and the means to make code that works on it. */
export interface Machine {
  readonly buffer: ArrayBuffer;
  readonly compile: (body: Code) => Compiled;
}

/** Undefined on a processor without vector instructions, or if `ulimit -v` denies the gigabytes of addresses it needs. */
export function openMachine(pages: number): Machine | undefined {
  try {
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    const compile = (body: Code): Compiled =>
      new WebAssembly.Instance(new WebAssembly.Module(moduleOf(body)), { given: { memory } }).exports
        .run as Compiled;
    return WebAssembly.validate(moduleOf(vector.truths(vector.of(0))))
      ? { buffer: memory.buffer, compile }
      : undefined;
  } catch {
    return undefined;
  }
}
