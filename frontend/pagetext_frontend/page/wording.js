// What the page says of a result. The server's message has the cause and one piece of advice, so no other is added.
const NO_LINK = "This line holds no link. If it is meant as one, write it in full, as in https://example.com/story.";

const isFeed = ({ error }) => error?.code === "unsupported_type" && error.message.includes("/1.0/feeds");
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const isNeverFetched = ({ code }) => ["invalid_url", "forbidden_address"].includes(code);

// Rounded up, so that whoever waits that long is not too early.
function duration(seconds) {
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.ceil(seconds / 60)} minutes` : `${Math.ceil(seconds / 3600)} hours`;
}

// Advice about the API becomes advice about this page.
function inPageWords({ message, retry_after: seconds }) {
  return message
    .replace("subscribe to the page's links with items=", "give a selector for the page's links under “Feed options”")
    .replace("An operator's refresh", "“Fetch again” with an operator's key")
    .replace(/(?:Try again later|Ask again shortly)(?=[.,])/, (words) => (seconds ? `Try again in ${duration(seconds)}` : words));
}

// Why a row has no article.
function explanation(result) {
  if (isFeed(result)) return "This looks like a feed, not an article. A feed reader can get its whole articles at a feed address.";
  return {
    error: () => inPageWords(result.error),
    pending: () => (result.last_error ? `Trying again. The last try failed: ${causeOf(result.last_error)}` : "Still reading this page."),
    stopped: () => "The request stopped before this page was done. Press Read to ask again.",
    skipped: () => NO_LINK,
  }[result.status]();
}

const causeOf = ({ message }) => message.split(/(?<=\.) (?=[A-Z])/)[0];
const isRemoved = ({ article }) => article?.last_error?.code === "not_found";
const wasNotRefreshed = ({ article }) => askedWith.refresh && article?.last_error && !article.archived_at && article.last_error.code !== "worse_copy";

// What became of the end of the line, if the link was not plainly all of it.
function spellingNote({ url: whole, result, lost }) {
  const after = ({ url }) => `“${whole.slice(url.length).trim()}”`;
  if (result.url !== whole) {
    return `${after(result)} was left off.${!lost && /^\s/.test(whole.slice(result.url.length)) ? " If it is part of the link, write the spaces as %20." : ""}`;
  }
  const failedOtherwise = result.error && lost?.error && lost.error.message !== result.error.message;
  return failedOtherwise ? `Without the last ${after(lost)}: ${causeOf(lost.error)}` : "";
}

// Why an article may not be what its site shows now.
function caveat(result) {
  const { last_error: lastError, fetched_at: fetchedAt, archived_at: archivedAt } = result.article;
  if (archivedAt) return `The link is dead. This is a web archive's copy from ${archivedAt.slice(0, 10)}.`;
  const copy = `This is the copy from ${fetchedAt.slice(0, 10)}.`;
  if (isRemoved(result)) return `The site has removed this page. ${copy}`;
  if (lastError?.code === "worse_copy") return inPageWords(lastError);
  if (lastError) return `${copy} The latest visit failed: ${causeOf(lastError)}`;
  return result.cache === "stale" ? `${copy} The page may have changed since.` : "";
}

function badge(result) {
  if (result.article?.archived_at) return "archived";
  if (isRemoved(result)) return "removed";
  if (wasNotRefreshed(result)) return result.article.last_error.code;
  if (isFeed(result)) return "feed";
  return { ok: `cache: ${result.cache}`, error: result.error?.code, pending: "pending…", stopped: "not read", skipped: "no link" }[result.status];
}
