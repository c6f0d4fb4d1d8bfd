import { getSystemErrorMap } from 'node:util';
import koffi from 'koffi';

try {
  // Name service modules such as LDAP's run on these stacks, and expect more than koffi's 128 KiB.
  koffi.config({ async_stack_size: 2 ** 20 });
} catch {
  // A program that imports our libraries has already put koffi to use, and its settings stand.
}

// The C library that Node itself is linked with, whatever its name.
const library = koffi.load(null);

/** Declares a C function by its prototype. */
export function libc<Signature extends (...args: never[]) => unknown>(prototype: string): Signature {
  return library.func(prototype) as unknown as Signature;
}

/** Declares a C function that may block, to run on a pool thread. It must return its error, as errno stays there. */
export function libcOffLoop<Args extends unknown[], Result>(
  prototype: string,
): (...args: Args) => Promise<Result> {
  const declared = library.func(prototype);
  return (...args) =>
    new Promise((resolve, reject) => {
      declared.async(...args, (error: Error | null, result: Result) =>
        error ? reject(error) : resolve(result),
      );
    });
}

export function lastErrno(): number {
  return koffi.errno();
}

/** An error in the shape of Node's own, for the last C call or for the errno that it returned. */
export function systemError(syscall: string, errno: number = lastErrno()): NodeJS.ErrnoException {
  const [code, meaning] = getSystemErrorMap().get(-errno) ?? [`E${errno}`, 'unknown error'];
  return Object.assign(new Error(`${code}: ${meaning}, ${syscall}`), { code, errno: -errno, syscall });
}
