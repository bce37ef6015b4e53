// Reads links, and lists the results as they arrive.
// A row is an entry of findLinks() with its `result`, which is the server's, or has the status "skipped" or "stopped".
let rows = [];
let chosen = null;

const having = (status) => rows.filter(({ result }) => result.status === status);
const linkRows = () => rows.filter(({ url }) => url);
const meansWrongLink = (error) => ["not_found", "invalid_url"].includes(error?.code) || error?.origin_status === 400;

function draw(row) {
  const { result, button } = row;
  const { url, status, cache, article } = result;
  const details = article ? [`${counted(article.word_count, "word")} · ${url}`, caveat(result)] : [explanation(result)];
  if (article && row.whole) details.push(`The whole line led to no page, so “${row.whole.url.slice(url.length)}” was left off.`);
  if (status === "error" && cache !== "miss" && !isFeed(result) && !/^(?:invalid_url|forbidden_address)$/.test(result.error.code)) {
    details.push("This answer is remembered from an earlier visit.");
  }
  button.className = isRemoved(result) ? "ok removed" : isFeed(result) ? "" : status;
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

function listRows(entries) {
  const focused = rows.findIndex(({ button }) => button.parentNode.contains(document.activeElement));
  byId("results").replaceChildren();
  byId("book").hidden = true;
  rows = entries.map((entry) => {
    const button = byId("results").appendChild(element("li")).appendChild(element("button"));
    const row = { ...entry, button, result: { url: entry.url ?? entry.line, status: entry.url ? "pending" : "skipped" } };
    button.onclick = () => {
      choose(row, { focus: true });
      byId("viewing").scrollIntoView();
      // Where the article covers the list, the browser's Back button should lead to the list too.
      if (byId("back").offsetParent && !history.state) history.pushState("article", "");
    };
    return row;
  });
  rows[focused]?.button.focus();
  choose(null);
  rows.forEach(draw);
}

function backToList() {
  chosen?.button.scrollIntoView({ block: "center" });
  chosen?.button.focus({ preventScroll: true });
}

function sayTotal() {
  const [read, failed, pending, skipped] = ["ok", "error", "pending", "skipped"].map((status) => having(status).length);
  byId("book").hidden = !read;
  const parts = [`${read + failed} of ${read + failed + pending} done`, failed && `${failed} failed`, skipped && `${counted(skipped, "line")} with no link`];
  say(parts.filter(Boolean).join(", "));
}

function settle(row, result) {
  if (row.shorter && !row.whole && meansWrongLink(result.error)) {
    Object.assign(row, { whole: result, result: { url: row.shorter, status: "pending" } });
  } else {
    row.result = row.whole && result.error && !isFeed(result) ? row.whole : result;
  }
  draw(row);
}

const urlsOf = (some) => some.map(({ result }) => result.url);

async function follow(response, ask, signal) {
  for (let open = having("pending"); ; response = await ask(urlsOf(open))) {
    let heard = 0;
    for await (const { index, ...result } of lines(response)) {
      signal.throwIfAborted();
      heard++;
      settle(open[index], result);
      sayTotal();
    }
    if (heard < open.length) throw new TypeError("cut short");
    if (!(open = having("pending")).length) return;
  }
}

// A stale copy comes at once, with a visit behind it. Only that visit can find that the page is gone.
async function watchStale(key, signal) {
  let open = rows.filter(({ result }) => result.cache === "stale" && result.article && !result.article.last_error);
  for (let seconds = 1; open.length && seconds <= 9; seconds *= 3) {
    await pause(seconds);
    const asked = open;
    for await (const { index, cache, article } of lines(await post("1.0/articles", { urls: urlsOf(asked), formats: [] }, key, signal))) {
      const row = asked[index];
      if (cache !== "stale" || article?.last_error) open = open.filter((other) => other !== row);
      if (!article?.last_error) continue;
      row.result.article.last_error = article.last_error;
      draw(row);
    }
  }
}

function stopPending() {
  for (const row of having("pending")) {
    row.result.status = "stopped";
    draw(row);
  }
}

byId("back").onclick = backToList;
history.scrollRestoration = "manual";
history.replaceState(null, "");
addEventListener("popstate", backToList);
