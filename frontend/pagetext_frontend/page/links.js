// Finds the links in pasted text: lists, prose, Markdown or HTML.

function findLinks(text) {
  return text.split(/[\r\n]+/).flatMap((line) => {
    // The text of a Markdown link may be an address too.
    line = line.replace(/\[[^\[\]]*\]\((?=<?https?:)/gi, " (").trim();
    const links = line.match(/https?:\/\/(?:(?![,;|]https?:\/\/)[^\s<>"“”«»`，。、（）])+/gi);
    if (links) return links.map(trimmed);
    const words = line.replace(/^(?:[-*•]|\d+[.)])\s+/, "").split(/[,;]?\s+/).filter(Boolean);
    const bare = words.map((word) => trimmed(word.replace(/^[<(["'“‘]+|[>"”]+$/g, ""))).filter(looksLikeAddress);
    // A line of one word is meant as a link, and gets its own error if it is none.
    return bare.length || words.length !== 1 || words[0].endsWith(":") ? bare : words;
  });
}

function looksLikeAddress(word) {
  return /^(?:[\p{L}\d-]+\.)+\p{L}{2,}(?::\d+)?(?:[/?#]|$)|^(?:localhost|[\d.]{7,15})(?::\d+)?\//u.test(word);
}

// Less the punctuation after it. A bracket that it opened is its own, as in /wiki/Lock_(water).
function trimmed(link) {
  const count = (character) => link.split(character).length;
  const opening = { ")": "(", "]": "[" };
  for (let last; /[.,;:!?'’*)\]]/.test((last = link.at(-1) ?? "")); link = link.slice(0, -1)) {
    if (opening[last] && count(opening[last]) >= count(last)) break;
  }
  return link;
}
