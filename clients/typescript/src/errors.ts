/** A whole request failed, or a callback did not verify. `status` is undefined if there is no answer of the server's. */
export class PagetextError extends Error {
  override name = "PagetextError";

  constructor(message: string, readonly code: string, readonly status?: number) {
    super(message);
  }
}
