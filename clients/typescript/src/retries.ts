// When a link that failed is asked for again. It keeps step with the server, since an early ask uses up a retry.
import type { Result } from "./results.js";

export const MOST_RETRIES = 3;
// The longest `retry_after` that a call with no time limit waits for. The server retries by itself only a claimed link.
const [LONGEST_IF_CLAIMED, LONGEST_OTHERWISE] = [300, 10];

export class Link {
  due = 0;
  /** Its latest error, which is the answer if time ends. */
  failed?: Result & { status: "error" };
  #retries = 0;
  #isClaimed = false;

  constructor(readonly index: number, readonly url: string) {}

  get isUnavailable(): boolean {
    return this.failed?.error.code === "unavailable";
  }

  notePending(): void {
    // The server counts its retries from the claim.
    if (!this.#isClaimed) [this.#isClaimed, this.#retries] = [true, 0];
    this.due = 0;
  }

  /** Sets `due`. False if the result is final, or the server's next try would come too late. */
  planRetry(result: Result, deadline: number): boolean {
    if (result.status !== "error" || !result.error.retryable || this.#retries >= MOST_RETRIES) return false;
    this.failed = result;
    const pause = result.error.retry_after || 1;
    const backOff = this.isUnavailable ? pause : pause * 2 ** this.#retries;
    // The pause may be the site's own Retry-After, which the server does not double.
    const soonest = [429, 503].includes(result.error.origin_status ?? 0) ? pause : backOff;
    const longest = this.#isClaimed ? LONGEST_IF_CLAIMED : LONGEST_OTHERWISE;
    if (now() + soonest >= deadline || (deadline === Infinity && pause > longest && !this.isUnavailable)) return false;
    this.due = Math.min(now() + backOff, deadline);
    this.#retries++;
    return true;
  }
}

/** Links that fall due within a second of each other are asked for together. */
export function nextAsk(links: Link[]): number {
  const times = links.map(({ due }) => due).sort((a, b) => a - b);
  return times.filter((due) => due <= times[0] + 1).at(-1)!;
}

export function now(): number {
  return performance.now() / 1000;
}
