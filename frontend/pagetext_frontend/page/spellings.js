// A link that stands alone on its line may end in punctuation or words that are its own, or the person's.
// This says which spellings to try, and which one the site's answers bear out.
const FILE_ENDING = /\.(?:x?html?|php|aspx?|pdf|txt|docx|pptx|xlsx|epub)$/i;
// Such an address has its own way to part words, or is complete, so no space belongs to it.
const FINISHED = /[a-z]-[a-z\d]+-[a-z\d][^/]*$|(?:_|%20|\d{5})[^/]*$|#|[?&]utm_/;
const PLAIN_NOTE = /^\s+[^\p{L}\p{N}\s("'“&]|[,;:]\s|\b(?:read|later|todo|TODO|must|via|this|my|me|is)\b/u;
// Wikis and searches have pages whose names hold spaces and punctuation, and other pages for the start of those names.
const TAKES_ANY_TEXT = /\/wiki\/|[?&](?:q|s|query|search|title)=[^&]*$/;

// The likelier one first. A plain note is in none, so no site is sent it.
function spellings(whole, shorter) {
  if (whole === shorter) return [whole];
  const ending = whole.slice(shorter.length);
  if (FILE_ENDING.test(whole)) return [whole, shorter];
  if (/^,(?:\S+\s|\p{Lu}.*,)/u.test(ending)) return [shorter];
  if (/\s/.test(ending)) {
    if (FINISHED.test(shorter.replace(/^.*?[^/]\/(?!\/)/, "")) || PLAIN_NOTE.test(ending)) return [shorter];
    return TAKES_ANY_TEXT.test(shorter) ? [whole, shorter] : [shorter, whole];
  }
  const goesOn = /^,./.test(ending) && (ending.includes("/") || shorter.includes("?"));
  const mayBeOwn = goesOn || (/^[.!?'*]$/.test(ending) && /\p{L}$/u.test(shorter));
  return mayBeOwn && !FILE_ENDING.test(shorter) ? [whole, shorter] : [shorter, whole];
}

// Sites answer a wrong address with any status. Other errors are about a page that is there.
const mayBeWrongAddress = (error) => ["not_found", "invalid_url", "http_error", "no_content", "too_many_redirects"].includes(error.code);

// How well a result bears out its spelling.
const [WRONG_ADDRESS, UNREADABLE, ARCHIVED, FOUND] = [0, 1, 2, 3];

function weight(result) {
  if (result.article) return result.article.archived_at ? ARCHIVED : FOUND;
  if (isFeed(result)) return FOUND;
  return mayBeWrongAddress(result.error) ? WRONG_ADDRESS : UNREADABLE;
}

// A wall may stand at every address, so it settles nothing. But text that may be a note is not sent past it.
const needsOtherSpelling = (result, other) => weight(result) < (/\s/.test(other) ? UNREADABLE : FOUND);

function leadsUp(address, from) {
  const [{ pathname, search }, link] = [new URL(address), new URL(from)];
  return !search && pathname.endsWith("/") && link.pathname.startsWith(pathname) && link.pathname + link.search !== pathname;
}

// Some sites send a wrong address to their front page, and some serve that page at it.
function* isFrontPage({ url, article }) {
  const link = /^https?:\/\//i.test(url) ? url : `https://${url}`;
  if (!article || !URL.canParse(link)) return false;
  if (leadsUp(article.url, link)) return true;
  if (article.canonical_url === article.url) return false;
  const { article: front } = yield { url: new URL("/", article.url).href, purpose: "compare" };
  return front?.title === article.title && Math.abs(front.word_count - article.word_count) <= article.word_count / 5;
}

// Gives the result that won, and the one that lost if there are two. `read` yields its requests, as this does.
function* readLink({ tries: [first, second] }, read) {
  const one = yield* read(first);
  if (!second) return [one];
  // Nearly no link ends in a comma or a semicolon, so an article without it needs no check.
  const isStray = !/[,;]$/.test(second) && (yield* isFrontPage(one));
  if (!isStray && !needsOtherSpelling(one, second)) return [one];
  const other = yield* read(second);
  const [ours, theirs] = [isStray ? WRONG_ADDRESS : weight(one), (yield* isFrontPage(other)) ? WRONG_ADDRESS : weight(other)];
  // The longer spelling needs an article or a feed to win as the second. The shorter one only has to do as well.
  const otherWins = second.length > first.length ? theirs > Math.max(ours, UNREADABLE) : theirs >= ours && (theirs > WRONG_ADDRESS || isStray);
  return otherWins ? [other, one] : [one, other];
}
