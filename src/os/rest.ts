/** A wait that a timer or `wake` ends. */
export class Rest {
  #wake = (): void => {};

  /** False if the time passed. */
  for(ms = Infinity): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = Number.isFinite(ms) ? setTimeout(resolve, ms, false) : undefined;
      this.#wake = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
  }

  /** It ends only a wait that is under way. */
  wake(): void {
    this.#wake();
  }
}
