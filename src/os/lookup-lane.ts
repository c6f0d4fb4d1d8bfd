/** Runs at most `width` lookups at once, in order of arrival. Callers who ask for one key meanwhile share its answer. */
export function lookupLane<Key, Value>(
  width: number,
  lookUp: (key: Key) => Promise<Value>,
): (key: Key) => Promise<Value> {
  const unanswered = new Map<Key, Promise<Value>>();
  const waiting: (() => void)[] = [];

  async function takeTurn(key: Key): Promise<Value> {
    await (unanswered.size >= width ? new Promise<void>((resolve) => waiting.push(resolve)) : undefined);
    try {
      return await lookUp(key);
    } finally {
      unanswered.delete(key);
      waiting.shift()?.();
    }
  }

  return (key) => {
    const answer = unanswered.get(key) ?? takeTurn(key);
    unanswered.set(key, answer);
    return answer;
  };
}

/** Gives a key's answer, or its failure, again for `ms` after it came. */
export function rememberedFor<Key, Value>(
  ms: number,
  lookUp: (key: Key) => Promise<Value>,
): (key: Key) => Promise<Value> {
  const answers = new Map<Key, Promise<Value>>();
  return (key) => {
    const answer =
      answers.get(key) ?? lookUp(key).finally(() => setTimeout(() => answers.delete(key), ms).unref());
    answers.set(key, answer);
    return answer;
  };
}
