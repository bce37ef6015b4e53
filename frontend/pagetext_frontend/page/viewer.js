// Shows one result. What comes from a page is only ever set as text, but for its HTML, which goes in the sandboxed frame.
const byId = (id) => document.getElementById(id);
const LEAST_CONFIDENCE = 0.8;
let viewed = null;
let picturesAreStored = false;
const failedPictures = new WeakMap();
let view = "reader";
let failureAsJson = false;

function element(tag, text = "", within = document) {
  return Object.assign(within.createElement(tag), { textContent: text });
}

function tagList(article, page) {
  const list = Object.assign(element("ul", "", page), { className: "tags" });
  list.append(...article.tags.map((tag) => Object.assign(element("li", tag, page), { title: "The publisher's tag" })));
  for (const tag of article.auto_tags ?? []) {
    const item = Object.assign(element("li", `${tag} `, page), { className: "derived", title: "Derived from the text" });
    list.appendChild(item).append(element("small", "auto", page));
  }
  return list;
}

const pictureLink = (picture, href) => Object.assign(element("a", picture.alt || "Open the picture", picture.ownerDocument), { href });

// A stored picture's address ends with its key, in which its own URL follows the first colon.
function ownAddress(stored) {
  try {
    const key = atob(new URL(stored).pathname.split("/").pop().replaceAll("-", "+").replaceAll("_", "/"));
    return key.match(/^[^:]*:(https?:\/\/.*)/)[1];
  } catch {
    return stored;
  }
}

// The frame cannot be seen into, so its pictures are asked for here too. A new frame starts at its
// top, so it is drawn again at most twice: for the failures of the first second, and for all later ones.
async function findFailedPictures(result, addresses) {
  const failed = new Set();
  failedPictures.set(result, failed);
  const ask = async (stored) => (await fetch(stored, { method: "HEAD" }).catch(() => null))?.ok || failed.add(stored);
  const all = Promise.all([...new Set(addresses)].map(ask));
  let linked = 0;
  for (const moment of [Promise.race([all, pause(1)]), all]) {
    await moment;
    if (failed.size > linked && viewed === result && shownView() === "reader") {
      show(result, { focus: document.activeElement === byId("reader") });
    }
    linked = failed.size;
  }
}

// Leaves nothing that the browser would ask another host for. A picture that was not stored becomes a link.
function keepToThisServer(page) {
  const [failed, stored] = [failedPictures.get(viewed), []];
  for (const picture of page.querySelectorAll('img:not([src^="data:"])')) {
    // The server's public address may not be the one at which this browser reaches it.
    const [path] = picture.src.match(/(?<=\/)1\.0\/pictures\/[^#]+/) ?? [];
    if (!path || !address(path).startsWith(address("1.0/pictures/"))) picture.replaceWith(pictureLink(picture, picture.src));
    else if (failed?.has(address(path))) picture.replaceWith(pictureLink(picture, ownAddress(picture.src)));
    else stored.push((picture.src = address(path)));
  }
  if (!failed) findFailedPictures(viewed, stored);
  for (const player of page.querySelectorAll("video, audio")) {
    player.removeAttribute("poster");
    player.preload = "none";
  }
}

function readerDocument(article) {
  // A parsed document is inert: nothing in it loads or runs.
  const page = new DOMParser().parseFromString("<!doctype html><body tabindex=0></body>", "text/html");
  page.body.innerHTML = article.html;
  if (picturesAreStored) keepToThisServer(page);
  for (const player of page.querySelectorAll("iframe")) {
    player.replaceWith(Object.assign(element("a", "Open the embedded player", page), { href: player.src }));
  }
  for (const link of page.querySelectorAll('a[href^="#"]')) {
    Object.assign(link, { href: `about:srcdoc${link.getAttribute("href")}`, target: "_self" });
  }
  const facts = [
    article.authors.join(", "),
    article.site_name,
    article.published?.slice(0, 10),
    article.archived_at && `a web archive's copy from ${article.archived_at.slice(0, 10)}`,
    article.paywalled && "the opening of a paid article",
    article.incomplete && "the end is missing",
  ];
  const byline = element("p", facts.filter(Boolean).map((fact) => `${fact} · `).join(""), page);
  const original = (text) => Object.assign(element("a", text, page), { href: article.url, rel: "noreferrer" });
  byline.append(original("Open the original"));
  const header = element("header", "", page);
  header.append(element("h1", article.title, page), byline, tagList(article, page));
  if ((article.confidence ?? 1) < LEAST_CONFIDENCE) {
    const doubt = Object.assign(element("p", "This may not be the whole article, or may hold other parts of the page. ", page), { className: "doubt" });
    header.appendChild(doubt).append(original("Read it on its site"));
  }
  page.body.prepend(header);
  Object.assign(page.body, { lang: article.language ?? "", dir: article.direction });
  return `<!doctype html><head>${byId("reader-head").innerHTML}</head>${page.body.outerHTML}`;
}

// The same as the API gives for Accept: text/markdown.
function markdownFile({ url: link, article }) {
  const { title, url, authors, published: date, archived_at, paywalled, incomplete, tags, auto_tags, revision, markdown } = article;
  const all = { title, url, link: link !== url && link, authors, date, archived_at, paywalled, incomplete, tags, auto_tags, revision };
  const fields = Object.entries(all).filter(([, value]) => value);
  const escaped = (character) => `\\u${character.charCodeAt().toString(16).padStart(4, "0")}`;
  const yaml = (value) =>
    Array.isArray(value) ? `[${value.map(yaml).join(", ")}]` : JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
  return `---\n${fields.map(([name, value]) => `${name}: ${yaml(value)}\n`).join("")}---\n\n${markdown.trimEnd()}\n`;
}

// A letter keeps its combining marks, such as vowel signs, as in pagetext_common/file_names.py.
function fileName(title) {
  const words = title?.toLowerCase().replace(/[\u200c\u200d]/g, "").match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  return words.join("-").match(/^.{0,49}[^-](?!\p{M})/u)?.[0] ?? "article";
}

function explain(result) {
  const parts = [element("h2", result.url), element("p", explanation(result))];
  if (isFeed(result)) parts.push(feedOffer(result.url));
  else if (result.error && /^https?:\/\//i.test(result.url)) {
    parts.push(Object.assign(element("a", "Open the original"), { href: result.url, target: "_blank", rel: "noreferrer" }));
  }
  return parts;
}

const shownView = () => (viewed?.article ? view : failureAsJson ? "json" : "reader");

function show(result, { focus = false } = {}) {
  const focused = document.activeElement;
  const wasInside = byId("viewing").contains(focused);
  failureAsJson &&= result === viewed && !focus;
  viewed = result;
  const [shown, article] = [shownView(), result?.article];
  for (const button of document.querySelectorAll("[data-view]")) {
    button.ariaPressed = button.dataset.view === shown;
    button.disabled = !article && (button.dataset.view === "markdown" || !result?.error);
  }
  document.querySelector("nav").hidden = !result;
  byId("empty").hidden = Boolean(result);
  byId("caveat").textContent = article ? caveat(result) : "";
  byId("source").hidden = byId("saving").hidden = !result || shown === "reader";
  byId("problem").hidden = !result || Boolean(article) || shown !== "reader";
  byId("problem").replaceChildren(...(byId("problem").hidden ? [] : explain(result)));
  // A new frame each time: Chromium drops a change of srcdoc that comes while the last one is loading.
  const frame = Object.assign(byId("reader").cloneNode(), { hidden: !article || shown !== "reader" });
  frame.srcdoc = frame.hidden ? "" : readerDocument(article);
  byId("reader").replaceWith(frame);
  byId("source").textContent = shown === "markdown" ? markdownFile(result) : JSON.stringify(result, null, 2);
  byId("source").scrollTop = 0;
  byId("copy-source").textContent = "Copy";
  const lostFocus = wasInside && (!focused.getClientRects().length || focused.disabled);
  if (!focus && !lostFocus) return;
  ([frame, byId("source"), byId("problem")].find((pane) => !pane.hidden) ?? byId("viewing")).focus({ preventScroll: true });
  frame.onload = refocusReader;
}

// Keys scroll only a frame that was given the focus after it had loaded. Chromium may also hand the keys back to this
// window while the frame's process starts, though the frame stays the active element.
function refocusReader() {
  if (document.activeElement !== byId("reader")) return;
  window.onfocus = null;
  byId("viewing").focus({ preventScroll: true });
  byId("reader").focus({ preventScroll: true });
  // Deferred, so that a click or Tab that leaves the frame has moved the focus by then.
  window.onfocus = () => setTimeout(refocusReader);
}

function copy(source, button) {
  // The newer clipboard API is missing on plain http, where a self-hosted server often is.
  getSelection().selectAllChildren(source);
  button.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it with the keyboard";
}

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(element("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

for (const button of document.querySelectorAll("[data-view]")) {
  button.onclick = () => {
    if (viewed.article) view = button.dataset.view;
    else failureAsJson = button.dataset.view === "json";
    show(viewed);
  };
}

byId("copy-source").onclick = () => copy(byId("source"), byId("copy-source"));

byId("download").onclick = () => {
  const [extension, type] = shownView() === "json" ? ["json", "application/json"] : ["md", "text/markdown"];
  download(new Blob([byId("source").textContent], { type }), `${fileName(viewed.article?.title)}.${extension}`);
};
