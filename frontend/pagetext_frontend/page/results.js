// Lists the results as they arrive.
// A row is an entry of findLinks() with its `result`, which is the server's, or has the status "skipped" or "stopped".
let rows = [];
let chosen = null;

const having = (status) => rows.filter(({ result }) => result.status === status);
const linkRows = () => rows.filter(({ url }) => url);
const urlsOf = (some) => some.map(({ result }) => result.url);

function draw(row) {
  const { result, button } = row;
  const { url, status, cache, article } = result;
  const details = article ? [`${counted(article.word_count, "word")} · ${url}`, caveat(result)] : [explanation(result)];
  if (article || result.error) details.push(spellingNote(row));
  if (status === "error" && cache !== "miss" && !isFeed(result) && !isNeverFetched(result.error)) {
    details.push("This answer is remembered from an earlier visit.");
  }
  button.className = isRemoved(result) || wasNotRefreshed(result) ? "ok removed" : isFeed(result) ? "" : status;
  button.replaceChildren(
    element("bdi", article?.title ?? url),
    element("span", badge(result)),
    ...details.filter(Boolean).map((detail) => element("small", detail)),
  );
  if (isFeed(result)) button.after(feedOffer(url));
  if (row === chosen || (!chosen && article)) choose(row);
}

function choose(row, options) {
  chosen = row;
  for (const each of rows) each.button.ariaPressed = each === chosen;
  show(row?.opened ?? row?.result, options);
  offerRevisions(row);
}

// `open` is the place of the row that stays chosen.
function listRows(entries, open) {
  const focused = rows.findIndex(({ button }) => button.parentNode.contains(document.activeElement));
  byId("results").replaceChildren();
  Object.assign(byId("book"), { hidden: true, ariaDisabled: null });
  byId("previous-book").textContent = "";
  rows = entries.map((entry) => {
    const button = byId("results").appendChild(element("li")).appendChild(element("button"));
    const row = { ...entry, button, result: { url: entry.tries?.[0] ?? entry.line, status: entry.url ? "pending" : "skipped" } };
    button.onclick = () => {
      choose(row, { focus: true });
      byId("viewing").scrollIntoView();
      // Where the article covers the list, the browser's Back button should lead to the list too.
      if (byId("back").offsetParent && !history.state) history.pushState("article", "");
    };
    return row;
  });
  rows[focused]?.button.focus();
  choose(rows[open] ?? null);
  rows.forEach(draw);
}

function backToList() {
  chosen?.button.scrollIntoView({ block: "center" });
  chosen?.button.focus({ preventScroll: true });
}

function sayTotal() {
  const count = (test) => rows.filter(({ result }) => test(result)).length;
  const [all, pending, skipped] = [linkRows(), having("pending"), having("skipped")].map(({ length }) => length);
  const [feeds, kept] = [count(isFeed), count(wasNotRefreshed)];
  const failed = having("error").length - feeds;
  byId("book").hidden = !having("ok").length;
  const parts = [
    `${all - pending} of ${all} done`,
    failed && `${failed} failed`,
    kept && `${kept} could not be fetched again`,
    feeds && counted(feeds, "feed"),
    skipped && `${counted(skipped, "line")} with no link`,
  ];
  say(parts.filter(Boolean).join(", "));
}

byId("back").onclick = backToList;
byId("viewing").addEventListener("keydown", ({ key }) => key === "Escape" && backToList());
addEventListener("message", ({ source }) => source === byId("reader").contentWindow && backToList());
history.scrollRestoration = "manual";
history.replaceState(null, "");
addEventListener("popstate", backToList);
