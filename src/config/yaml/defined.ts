/** Leaves out what is undefined, so that equal commands are deeply equal. */
export function defined<const Value extends object>(value: Value): Value {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as Value;
}
