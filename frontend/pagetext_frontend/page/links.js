// Finds the links in pasted text: lists, prose, Markdown, HTML or CSV.
// pagetext/commands/lists/addresses.py tidies a line in the same way, but refuses one that can be read in two ways.
const HOST = String.raw`(?:(?:[\p{L}\p{M}\d-]+\.)+(?:\p{L}[\p{L}\p{M}]+|xn--[\w-]+)|localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\])(?::\d+)?`;
const BARE_ADDRESS = new RegExp(`^${HOST}(?:[/?#]|$)`, "iu");
// No top-level domain is spelled like these.
const FILE_NAME = /^[^/]*\.(?:[jt]sx?|json|txt|pdf|x?html?|css|[ct]sv|xml|php|exe|docx?|pptx?|xlsx?|ods|png|jpe?g)(?:[/?#]|$)/i;
const LIST_MARKER = /^(?:[-*+•]|\d+[.)])\s+(?:\[[ x]\]\s+)?/i;
const SECOND_LINK = /[\s,;|，；、]\W?(?:https?:\/\/|www\.|[\w-]+\.[a-z.]{2,}\/)|\t/i;
const NOTE_AFTER_LINK = /^\S*(?:[,;:/]|\.(?:x?html?|php|pdf|txt))\s|^\S+\s+[-–—|#]\s|^\S*\?\S*\s+[(\[]|^(?:\w+:\/\/)?[^/\s]+\s/i;
const SPACED_FILE = /^\S*[^/\s]\/\S*[^/\s] [^/]*\.(?:x?html?|pdf|txt)$/i;
const LINK_IN_TEXT = new RegExp(
  [
    // Markup says where these end, so their punctuation is their own.
    /<a\s[^<>]*?href\s*=\s*["']?(https?:\/\/(?:(?<=href\s*=\s*"https?:\/\/)[^"]+|[^\s"'<>]+))[^<>]*>(?:[^<>]*<\/a>)?/,
    /\[[^\[\]]*\]\((https?:\/\/(?:[^\s()]|\([^\s()]*\))+)(?:\s+"[^"]*")?\)/,
    /(?:\[[^\[\]]*\]\()?<(https?:\/\/[^<>]+)>/,
    /"(https?:\/\/[^\s"<>]+)"/,
    /(?:https?:\/\/|(?<![^\s(\[<"'“‘（：，])(?=[\p{L}\d][\p{L}\d.:-]{2,253}\/|www\.))(?:(?![,;|]https?:\/\/)[^\s<>"“”«»`，。、；！？（）「」『』【】《》])+/u,
  ].map(({ source }) => source).join("|"),
  "giu",
);

// Gives { url, tries } for each link, and { line } for each line that has none.
// `url` is all that may be the link, and `tries` has the one or two spellings of it that are worth a request.
function findLinks(text) {
  const hasAnchors = /<a\s/i.test(text);
  return [...linesAndRows(text)].flatMap(({ line, cell }) => {
    const links = cell === undefined ? linksInLine(line) : linksInCell(cell);
    const isOnlyTags = hasAnchors && /^(?:<[!/a-z][^<>]*>\s*)+$/i.test(line);
    return links.length || isOnlyTags ? links : { line };
  });
}

const exactly = (url) => ({ url, tries: [url] });
const linksInCell = (cell) => (WEB_LINK.test(cell) ? [exactly(withAmpersands(cell))] : linksInLine(cell));

function linksInLine(line) {
  const item = line.replace(LIST_MARKER, "");
  const inText = linksInText(item);
  const words = item.split(/[,;]?\s+|[,;]$/).filter(Boolean).map(unwrapped);
  const areAddresses = words.every(isBareAddress);
  if (standsAlone(item) && !(words.length > 1 && areAddresses)) {
    const [url, shorter = trimmed(item)] = [withAmpersands(item), inText[0]?.split(/,(?=\p{L})/u)[0]];
    return [/[^/]\/[^/]|\?./.test(url) ? { url, tries: spellings(url, shorter) } : exactly(shorter)];
  }
  if (areAddresses) return words.map(withAmpersands).map(exactly);
  return inText.map(exactly);
}

function tidied(line) {
  const typedInFullWidth = /ｈｔｔｐｓ?：／／[！-～]+|(?<=https?)：(?:／／|\/\/)/gi;
  return line.replace(/[\ufeff\u200b\u200e\u200f\u202a-\u202e]/g, "").replace(typedInFullWidth, (it) => it.normalize("NFKC")).trim();
}

const withAmpersands = (link) => link.replace(/&(?:amp|#0*38|#x0*26);/gi, "&");
const unwrapped = (word) => trimmed(word.replace(/^[<(["'“‘]+|[>"”]+$/g, ""));
const isBareAddress = (word) => BARE_ADDRESS.test(word) && !FILE_NAME.test(word);

function standsAlone(line) {
  const startsAsLink = /^(?:feed:)?[a-z]+:\/\/\S/i.test(line) || isBareAddress(line);
  return startsAsLink && !SECOND_LINK.test(line) && (SPACED_FILE.test(line) || !NOTE_AFTER_LINK.test(line));
}

function linksInText(line) {
  return [...line.matchAll(LINK_IN_TEXT)].flatMap((match) => {
    const marked = match.slice(1).find(Boolean);
    if (marked) return withAmpersands(marked);
    // In CSV, a link ends with its cell. A comma after another link only parts the two.
    const isCell = line[match.index - 1] === "," && !line.slice(0, match.index).includes("://");
    const link = isCell && match[0].includes(",") ? match[0].split(",")[0] : trimmed(withAmpersands(match[0]));
    // Among words, "Node.js" and "ASP.NET/C#" are names. An address has a scheme, or a path or "www." and a small-letter ending.
    return /^https?:/i.test(link) || (isBareAddress(link) && !/^[^/]*\.[A-Z][^./]*\//.test(link)) ? link : [];
  });
}

// Less the punctuation after it. A bracket that it opened is its own, as in /wiki/Lock_(water).
function trimmed(link) {
  const count = (character) => link.split(character).length;
  const opening = { ")": "(", "]": "[", "}": "{" };
  for (let last; /[.,;:!?'’*…।؟،|)\]}]/.test((last = link.at(-1) ?? "")); link = link.slice(0, -1)) {
    if (opening[last] && count(opening[last]) >= count(last)) break;
  }
  return link;
}
