// Callbacks, which are signed as Standard Webhooks says.
import { PagetextError } from "./errors.js";
import type { CallbackEvent } from "./results.js";

const TOLERANCE_SECONDS = 300;

export interface Callback {
  url: string;
  /** `whsec_` and then random bytes in base64. */
  secret: string;
}

type AnyHeaders = Pick<Headers, "get"> | Record<string, string | string[] | undefined>;

/** The event in a callback's raw body. Throws PagetextError unless `secret` signed it within five minutes of now. */
export async function verifyCallback(body: string | Uint8Array | ArrayBuffer, headers: AnyHeaders, secret: string): Promise<CallbackEvent> {
  const keyBytes = fromBase64(secret.trim().replace(/^whsec_/, ""));
  if (!keyBytes.length) throw new PagetextError("A callback's secret is whsec_ and then base64.", "bad_secret");
  if (typeof body !== "string" && body?.byteLength === undefined) throw refusal("must be given as its raw body, not parsed");
  const [id, sent, signatures] = ["webhook-id", "webhook-timestamp", "webhook-signature"].map((name) => header(headers, name));
  if (!/^\d+$/.test(sent) || Math.abs(Date.now() / 1000 - Number(sent)) > TOLERANCE_SECONDS) {
    throw refusal("has a webhook-timestamp that is not within five minutes of this machine's clock");
  }
  const raw = new Blob([typeof body === "string" ? body : new Uint8Array(body)]);
  const [signed, subtle] = [await new Blob([`${id}.${sent}.`, raw]).arrayBuffer(), await webCrypto()];
  const key = await subtle.importKey("raw", keyBytes, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
  const candidates = signatures.split(/\s+/).filter((each) => each.startsWith("v1,"));
  // `verify` compares in constant time.
  const matches = await Promise.all(candidates.map((each) => subtle.verify("HMAC", key, fromBase64(each.slice(3)), signed)));
  if (!matches.includes(true)) throw refusal("has no matching signature. Check the secret, and pass the body exactly as it came");
  try {
    const { type, timestamp, data } = JSON.parse(await raw.text());
    return { id, type, timestamp, url: data.url, ...(data.error && { error: data.error }) };
  } catch {
    throw refusal("is signed, but is not an event of pagetext");
  }
}

function header(headers: AnyHeaders, name: string): string {
  const found = typeof headers.get === "function" ? headers.get(name) : Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1];
  const value = [found ?? []].flat().join(" ").trim();
  if (!value) throw refusal(`has no ${name} header`);
  return value;
}

/** Empty if the text is not base64. */
function fromBase64(text: string) {
  try {
    return Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  } catch {
    return new Uint8Array();
  }
}

async function webCrypto(): Promise<SubtleCrypto> {
  // Node 18 has no global `crypto`. The name is in a variable so that a browser's bundler leaves it alone.
  const name = "node:crypto";
  return globalThis.crypto?.subtle ?? (await import(/* webpackIgnore: true */ /* @vite-ignore */ name)).webcrypto.subtle;
}

function refusal(reason: string): PagetextError {
  return new PagetextError(`The callback ${reason}.`, "bad_callback");
}
