import type { Callback } from "./callbacks.js";
import { PagetextError } from "./errors.js";
import type { Format, Result, Revision } from "./results.js";
import { Link, MOST_RETRIES, nextAsk, now } from "./retries.js";

export { type Callback, verifyCallback } from "./callbacks.js";
export { PagetextError } from "./errors.js";
export type { Article, CallbackEvent, Failure, Format, Result, Revision } from "./results.js";

const BATCH = 100;
// Handed off together: enough to keep a server busy, and well within its queue.
const WINDOW = 2000;
const LONGEST_WAIT = 60;
// Of a book's time limit, this much or a quarter is kept for its pictures.
const PICTURE_SECONDS = 5;
const EPUB = "application/epub+zip";
const CHECK = "Check the address, and that the server is running.";

export interface Options {
  formats?: Format[];
  refresh?: boolean;
  /** Seconds in all, after which what is not done is `pending`. By default there is no limit. */
  wait?: number;
  /** `stored` points each picture at a copy on the server. `none` leaves its alt text and caption. */
  pictures?: "original" | "stored" | "none";
  /** Is told when each `pending` URL is done. With one and no `wait`, the URLs are only handed off. */
  callback?: Callback;
  signal?: AbortSignal;
}

export interface BookOptions extends Pick<Options, "signal"> {
  title?: string;
  /** `none` leaves each picture's alt text and caption. */
  pictures?: "stored" | "none";
  /** Seconds in all, after which the call throws `pending`. By default there is no limit. */
  wait?: number;
}

export interface ExtractionOptions extends Pick<Options, "formats" | "pictures" | "signal"> {
  /** By default a string is HTML, and bytes are known by what they hold. */
  contentType?: string;
}

export class Client {
  readonly #base: string;
  readonly #headers: Record<string, string> = { Accept: "application/x-ndjson" };

  constructor(baseUrl = "http://127.0.0.1:8000", key?: string) {
    this.#base = baseUrl.trim().replace(/\/+$/, "");
    if (key) this.#headers.Authorization = `Bearer ${key.trim()}`;
  }

  /** One result for each URL, in order. */
  async articles(urls: readonly string[], options: Options = {}): Promise<Result[]> {
    const results: Result[] = [];
    for await (const result of this.stream(urls, options)) results[result.index] = result;
    return results;
  }

  /** The same results as `articles`, each as soon as it is ready. */
  async *stream(urls: readonly string[], options: Options = {}): AsyncGenerator<Result> {
    yield* this.#follow(urls.map((url, index) => new Link(index, url)), options);
  }

  /** An EPUB of up to 100 articles, with their pictures. Its last chapter names the links that failed. */
  async book(urls: readonly string[], { title, wait, pictures, signal }: BookOptions = {}): Promise<Blob> {
    const [deadline, headers] = [now() + (wait ?? Infinity), { ...this.#headers, Accept: EPUB }];
    // The server binds a book without the links that it will retry, so those are followed first.
    if (wait !== 0 && urls.length <= BATCH) {
      await this.articles(urls, { formats: [], wait: wait && wait - Math.min(PICTURE_SECONDS, wait / 4), signal }).catch((error) => {
        // The book's own request tells of any refusal.
        if (!(error instanceof PagetextError)) throw error;
      });
    }
    for (;;) {
      const asked = { urls, title: title || undefined, pictures: pictures === "stored" ? undefined : pictures };
      const body = JSON.stringify({ ...asked, wait: Math.min(30, Math.max(0, deadline - now())) });
      const book = await this.#send("books", { method: "POST", headers, body, signal }, deadline, async (response) => {
        if (response.status === 200 && response.headers.get("Content-Type")?.includes(EPUB)) return response.blob();
        const answer = await response.json().catch(() => ({}));
        if (response.status !== 202) throw refusal(response, answer);
      });
      if (book) return book;
      if (now() + 1 > deadline) throw new PagetextError("The book is not ready. The server goes on with it: ask again.", "pending", 202);
      await sleep(1, signal);
    }
  }

  /** The result for a document that you hold. `url` resolves its links. Only its pictures can be stored. */
  async extraction(url: string, document: string | Blob | BufferSource, options: ExtractionOptions = {}): Promise<Result> {
    const { formats = ["html"], pictures = "original", contentType, signal } = options;
    const type = typeof document === "string" ? `${contentType?.split(";")[0] ?? "text/html"}; charset=utf-8` : contentType;
    const headers = { ...this.#headers, ...(type && { "Content-Type": type }) };
    const path = `extractions?${new URLSearchParams({ url, formats: formats.join(), ...(pictures !== "original" && { pictures }) })}`;
    return this.#send(path, { method: "POST", headers, body: document, signal }, Infinity, oneResult);
  }

  /** The stored copies of a page, newest first. Nothing is fetched. */
  async revisions(url: string, { signal }: Pick<Options, "signal"> = {}): Promise<Revision[]> {
    return this.#send(`revisions?${new URLSearchParams({ url })}`, { signal }, Infinity, async (response) => {
      const answer = await response.json().catch(() => ({}));
      if (!answer.revisions) throw refusal(response, answer);
      return answer.revisions;
    });
  }

  /** The result for one stored copy of a page, or the error `not_found`. The page is not fetched. */
  async revision(url: string, revision: string, options: Pick<Options, "formats" | "pictures" | "signal"> = {}): Promise<Result> {
    const { formats = ["html"], pictures = "original", signal } = options;
    const query = new URLSearchParams({ url, revision, formats: formats.join(), pictures });
    return this.#send(`articles?${query}`, { signal }, Infinity, oneResult);
  }

  /** The bytes from which a stored article was extracted, if they are kept. The key must be an operator's. */
  async snapshot(url: string, { signal }: Pick<Options, "signal"> = {}): Promise<Blob | null> {
    return this.#send(`snapshots?${new URLSearchParams({ url })}`, { signal }, Infinity, async (response) => {
      if (response.status === 200) return response.blob();
      const error = refusal(response, await response.json().catch(() => ({})));
      if (error.code === "not_found") return null;
      throw error;
    });
  }

  /** Takes the links a window at a time. Those that wait for a retry do not hold up the next window. */
  async *#follow(later: Link[], options: Options): AsyncGenerator<Result> {
    const { callback, signal } = options;
    const deadline = now() + (options.wait ?? Infinity);
    const onlyHandsOff = callback && options.wait == null;
    // A refresh must be followed without a gap, or asking again would start another fetch.
    const size = options.refresh ? BATCH : WINDOW;
    for (const links = new Set<Link>(); links.size || later.length; ) {
      const open = [...links];
      const askAt = open.length ? nextAsk(open) : Infinity;
      const isNew = later.length > 0 && askAt > now() && !open.some((link) => link.isUnavailable);
      if (!isNew) await sleep(Math.max(0, askAt - now()), signal);
      const time = Math.max(askAt, now());
      const due = isNew ? later.splice(0, size) : open.filter((link) => link.due <= time).sort((a, b) => a.due - b.due).slice(0, size);
      for (const link of due) links.add(link);
      for (const batch of split(due, BATCH)) {
        const left = onlyHandsOff ? 0 : Math.max(0, deadline - now());
        const wait = isNew && due.length > BATCH ? 0 : Math.min(LONGEST_WAIT, left);
        // Only the last ask takes the callback, so that it reports just what the caller sees as pending.
        const isLast = wait === left;
        const asked = { ...options, wait, callback: (isLast && callback) || undefined };
        for await (const [link, result] of this.#answers(batch, asked, deadline)) {
          if (result.status === "pending" && !isLast) {
            link.notePending();
            continue;
          }
          const mayRetry = !onlyHandsOff || (result.status === "error" && result.error.code === "unavailable");
          if (mayRetry && result !== link.failed && link.planRetry(result, deadline)) continue;
          links.delete(link);
          const isCutShort = result.status === "pending" && !callback && !link.isUnavailable;
          yield isCutShort ? (link.failed ?? result) : result;
        }
      }
    }
  }

  async *#answers(batch: Link[], options: Options, deadline: number): AsyncGenerator<[Link, Result]> {
    const { formats, refresh, wait, callback, signal } = options;
    // An older server refuses an option that it does not know.
    const pictures = options.pictures === "original" ? undefined : options.pictures;
    const body = JSON.stringify({ urls: batch.map(({ url }) => url), formats, refresh, wait, pictures, callback });
    try {
      const response = await this.#send("articles", { method: "POST", body, signal }, deadline, async (response) => {
        if (response.status === 200 && response.headers.get("Content-Type")?.includes("ndjson")) return response;
        throw refusal(response, await response.json().catch(() => ({})));
      });
      yield* results(response, batch);
    } catch (error) {
      const isRateLimited = error instanceof PagetextError && error.status === 429;
      if (!isRateLimited || !batch.every((link) => link.failed)) throw this.#explained(error);
      // The key's rate allows no retry in time, so the last errors stand.
      for (const link of batch) yield [link, link.failed!];
    }
  }

  /** `read` is given the first response that is not worth another try. */
  async #send<T>(path: string, request: RequestInit, deadline: number, read: (response: Response) => Promise<T>): Promise<T> {
    try {
      for (let retries = 0; ; ) {
        const response = await fetch(`${this.#base}/1.0/${path}`, { headers: this.#headers, ...request });
        const pause = Number(response.headers.get("Retry-After")) || 1;
        const mayPass = response.status === 429 || (response.status === 503 && retries++ < MOST_RETRIES);
        if (!mayPass || now() + pause > deadline) return await read(response);
        await response.body?.cancel();
        await sleep(pause, request.signal ?? undefined);
      }
    } catch (error) {
      throw this.#explained(error);
    }
  }

  #explained(error: unknown): unknown {
    // fetch reports every network fault as a TypeError.
    if (!(error instanceof TypeError)) return error;
    return new PagetextError(`${this.#base} gave no answer: ${error.message}. ${CHECK}`, "no_answer");
  }
}

type Refused = { error?: { message?: string; code?: string }; results?: Result[] };

function refusal({ url, status }: Response, { error, results }: Refused): PagetextError {
  if (status === 422 && results) {
    const reasons = results.flatMap((result) => (result.status === "error" ? `${result.url}: ${result.error.message}` : []));
    return new PagetextError(["No link gave an article.", ...reasons].join("\n"), "no_articles", status);
  }
  return new PagetextError(error?.message ?? `${url} answered ${status}. ${CHECK}`, error?.code ?? "no_answer", status);
}

async function oneResult(response: Response): Promise<Result> {
  const answer = await response.json().catch(() => ({}));
  if (!answer.status) throw refusal(response, answer);
  return { ...answer, index: 0 };
}

async function* results(response: Response, batch: Link[]): AsyncGenerator<[Link, Result]> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let count = 0;
  try {
    for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop()!;
      for (const line of lines) {
        const result: Result = JSON.parse(line);
        count++;
        const link = batch[result.index];
        yield [link, { ...result, index: link.index }];
      }
    }
  } finally {
    await reader.cancel().catch(() => {});
  }
  if (count < batch.length) throw new PagetextError("The answer broke off. Ask again.", "no_answer", 200);
}

function* split<T>(items: T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

function sleep(seconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const stop = () => (clearTimeout(timer), reject(signal!.reason));
    const timer = setTimeout(() => (signal?.removeEventListener("abort", stop), resolve()), seconds * 1000);
    signal?.addEventListener("abort", stop, { once: true });
  });
}
