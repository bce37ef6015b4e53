// What comes from a page is only ever set as text, but for the article's HTML, which goes in the sandboxed frame.
const byId = (id) => document.getElementById(id);
const endpoint = new URL("1.0/articles", location.href).href;
let results = [];
let chosen = null;
let view = "reader";
let asking = new AbortController();

function element(tag, text = "", within = document) {
  return Object.assign(within.createElement(tag), { textContent: text });
}

function say(text, failed = false) {
  Object.assign(byId("status"), { textContent: text, className: failed ? "error" : "" });
}

function drawResult(index) {
  const { url, status, cache, article, error, last_error: lastError } = results[index];
  const button = byId("results").children[index].firstChild;
  const detail = article ? `${article.word_count} words · ${url}` : (error ?? lastError)?.message;
  button.className = status;
  button.replaceChildren(
    element("bdi", article?.title ?? url),
    element("span", error?.code ?? (cache ? `cache: ${cache}` : "pending…")),
    element("small", detail),
  );
}

function readerDocument(article) {
  // A parsed document is inert: nothing in it loads or runs.
  const page = new DOMParser().parseFromString("<!doctype html><body></body>", "text/html");
  page.body.innerHTML = article.html;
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
    article.paywalled && "the opening of a paid article",
    article.incomplete && "later pages are missing",
  ];
  const header = element("header", "", page);
  header.append(element("h1", article.title, page), element("p", facts.filter(Boolean).join(" · "), page));
  page.body.prepend(header);
  Object.assign(page.body, { lang: article.language ?? "", dir: article.direction });
  return `<!doctype html><head>${byId("reader-head").innerHTML}</head>${page.body.outerHTML}`;
}

function drawChosen() {
  const result = results[chosen];
  const shown = result?.article ? view : "json";
  for (const [index, item] of [...byId("results").children].entries()) item.firstChild.ariaPressed = index === chosen;
  for (const button of document.querySelectorAll("nav button")) {
    Object.assign(button, { ariaPressed: button.dataset.view === shown, disabled: !result?.article });
  }
  document.querySelector("nav").hidden = !result;
  byId("empty").hidden = Boolean(result);
  byId("source").hidden = !result || shown === "reader";
  // A new frame each time: Chromium drops a change of srcdoc that comes while the last one is loading.
  const frame = Object.assign(byId("reader").cloneNode(), { hidden: shown !== "reader" });
  frame.srcdoc = frame.hidden ? "" : readerDocument(result.article);
  byId("reader").replaceWith(frame);
  byId("source").textContent = shown === "markdown" ? result.article.markdown : JSON.stringify(result, null, 2);
}

function choose(index) {
  chosen = index;
  drawChosen();
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}

async function follow(options, key, signal) {
  const waiting = () => [...results.keys()].filter((index) => results[index].status === "pending");
  const headers = { Accept: "application/x-ndjson", ...(key && { Authorization: `Bearer ${key}` }) };
  for (let open; (open = waiting()).length; ) {
    const body = JSON.stringify({ ...options, urls: open.map((index) => results[index].url) });
    const response = await fetch(endpoint, { method: "POST", headers, body, signal });
    if (!response.ok) throw new Error((await response.json()).error.message);
    for await (const { index, ...result } of lines(response)) {
      signal.throwIfAborted();
      results[open[index]] = result;
      drawResult(open[index]);
      if (chosen === open[index] || (chosen === null && result.article)) choose(open[index]);
      say(`${results.length - waiting().length} of ${results.length} done`);
    }
  }
}

function reset(urls) {
  results = urls.map((url) => ({ url, status: "pending" }));
  byId("results").replaceChildren();
  for (const index of results.keys()) {
    byId("results").appendChild(element("li")).appendChild(element("button")).onclick = () => {
      choose(index);
      byId("viewing").scrollIntoView();
    };
    drawResult(index);
  }
  choose(null);
}

byId("form").onsubmit = async (event) => {
  event.preventDefault();
  asking.abort();
  const { signal } = (asking = new AbortController());
  const urls = byId("urls").value.split(/\n|\s(?=https?:\/\/)/i).map((url) => url.trim()).filter(Boolean);
  const options = { formats: ["html", "markdown"], ...(byId("refresh").checked && { refresh: true }) };
  const key = byId("key").value.trim();
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const authorization = key ? ' -H "Authorization: Bearer $PAGETEXT_KEY"' : "";
  byId("curl").textContent = `curl --compressed ${quote(endpoint)}${authorization} -d ${quote(JSON.stringify({ urls, ...options }))}`;
  byId("command").hidden = !urls.length;
  byId("copy").textContent = "Copy the curl line";
  reset(urls);
  say(urls.length ? "Reading…" : "Paste at least one URL.");
  try {
    await follow(options, key, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (results.every(({ status }) => status === "pending")) reset([]);
    say(error instanceof TypeError ? `The request could not be sent: ${error.message}` : error.message, true);
  }
};

for (const button of document.querySelectorAll("nav button")) {
  button.onclick = () => {
    view = button.dataset.view;
    drawChosen();
  };
}

byId("copy").onclick = () => {
  // The newer clipboard API is missing on plain http, where a self-hosted server often is.
  getSelection().selectAllChildren(byId("curl"));
  byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it with the keyboard";
};
