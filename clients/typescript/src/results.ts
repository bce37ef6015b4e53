export type Format = "html" | "text" | "markdown";

/** Only the formats that were asked for are present. */
export interface Article {
  url: string;
  canonical_url: string | null;
  kind: string;
  title: string | null;
  authors: string[];
  published: string | null;
  site_name: string | null;
  language: string | null;
  direction: "ltr" | "rtl";
  excerpt: string | null;
  standfirst: string | null;
  image: string | null;
  favicon: string | null;
  tags: string[];
  auto_tags: string[];
  word_count: number;
  page_count: number;
  /** How well the body is expected to match the page's article, from 0 to 1. Null where nothing was chosen. */
  confidence: number | null;
  paywalled: boolean;
  incomplete: boolean;
  rendered: boolean;
  ocr: boolean;
  archived_at: string | null;
  fetched_at: string;
  /** Changes when, and only when, the title or the body does. */
  revision: string;
  last_error: Failure | null;
  html?: string;
  text?: string;
  markdown?: string;
}

/** One stored copy of a page. */
export interface Revision {
  revision: string;
  fetched_at: string;
  title: string | null;
  word_count: number;
  current: boolean;
}

export interface Failure {
  code: string;
  message: string;
  retryable: boolean;
  origin_status?: number;
  retry_after?: number;
}

/** `index` is the URL's place in the list that was asked for. */
export type Result = { index: number; url: string } & (
  | { status: "ok"; cache: string; article: Article }
  | { status: "error"; cache: string; error: Failure }
  | { status: "pending"; last_error?: Failure }
);

/** What a callback reports. `id` is the same each time that it is sent, and `url` is as it was handed off. */
export type CallbackEvent = { id: string; timestamp: string; url: string } & (
  | { type: "article.ready" }
  | { type: "article.failed"; error: Failure }
);
