// Asks the server, and lists the results.
const MOST_URLS = 100;
let results = [];
let chosen = null;
let reading = new AbortController();

function say(text, failed = false) {
  Object.assign(byId("status"), { textContent: text, className: failed ? "error" : "" });
}

function advice({ error, cache }) {
  const retry = error.retryable ? `Retry in ${error.retry_after ?? 1} s.` : "Retrying is unlikely to help.";
  return cache === "miss" ? retry : `${retry} This failure is a remembered one: tick “Fetch again” to ask the site anew.`;
}

function drawResult(index) {
  const { url, status, cache, article, error, last_error: lastError } = results[index];
  const button = byId("results").children[index].firstChild;
  const [badge, ...details] = {
    ok: () => [`cache: ${cache}`, `${article.word_count} words · ${url}`],
    error: () => [error.code, error.message, advice(results[index])],
    pending: () => ["pending…", lastError?.message],
    stopped: () => ["not read", "The request stopped before this page was done. Press Read to ask again."],
  }[status]();
  button.className = status;
  button.replaceChildren(
    element("bdi", article?.title ?? url),
    element("span", badge),
    ...details.map((detail) => element("small", detail)),
  );
}

function choose(index, options) {
  chosen = index;
  for (const [place, item] of [...byId("results").children].entries()) item.firstChild.ariaPressed = place === chosen;
  show(results[chosen], options);
}

function reset(urls) {
  results = urls.map((url) => ({ url, status: "pending" }));
  byId("results").replaceChildren();
  byId("book").hidden = true;
  for (const index of results.keys()) {
    byId("results").appendChild(element("li")).appendChild(element("button")).onclick = () => {
      choose(index, { focus: true });
      byId("viewing").scrollIntoView();
    };
    drawResult(index);
  }
  choose(null);
}

const having = (status) => [...results.keys()].filter((index) => results[index].status === status);

function sayTotal() {
  const failed = having("error").length;
  byId("book").hidden = !having("ok").length;
  say(`${results.length - having("pending").length} of ${results.length} done${failed ? `, ${failed} failed` : ""}`);
}

function typedUrls() {
  const urls = findLinks(byId("urls").value);
  if (!urls.length) throw new Error("No link was found. Paste at least one, such as https://example.com/story.");
  if (urls.length > MOST_URLS) throw new Error(`That is ${urls.length} links. Paste at most ${MOST_URLS} at a time.`);
  return urls;
}

function typedKey() {
  // A secret is ASCII, so curly quotes around one can only have come from an editor.
  const key = byId("key").value.trim().replace(/^[“”‘’„«»]\s*|\s*[“”‘’«»]$/g, "");
  if (/[^ -~]/.test(key)) throw new Error("The key holds a character that no key has. Copy it again from where you got it.");
  return key;
}

async function post(path, body, key, signal) {
  const headers = { Accept: "application/x-ndjson", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(address(path), { method: "POST", headers, body: JSON.stringify(body), signal });
  if (response.ok && /json|epub/.test(response.headers.get("Content-Type"))) return response;
  const { error, results } = await response.json().catch(() => ({}));
  if (results) throw new Error("None of these links gives an article now. Press Read to see why.");
  if (response.status === 401) {
    throw new Error(`${key ? "The key is wrong" : "This server needs a key"}. Put the one that you were given in the Key field.`);
  }
  if (body.pictures && /pictures/i.test(error?.message)) throw new Error(`${error.message} Untick “Store pictures” to read without.`);
  const stranger = `Something in front of pagetext answered ${response.status}. Try again shortly, or tell the operator.`;
  throw new Error(error?.message ?? stranger);
}

function sayFailure(error) {
  const isCut = error instanceof TypeError || error instanceof SyntaxError;
  say(isCut ? "The connection to the server failed. Check that it is running, and try again." : error.message, true);
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}

async function follow(response, ask, signal) {
  for (let open = having("pending"); ; response = await ask(open.map((index) => results[index].url))) {
    let heard = 0;
    for await (const { index, ...result } of lines(response)) {
      signal.throwIfAborted();
      heard++;
      results[open[index]] = result;
      drawResult(open[index]);
      if (chosen === open[index] || (chosen === null && result.article)) choose(open[index]);
      sayTotal();
    }
    if (heard < open.length) throw new TypeError("cut short");
    if (!(open = having("pending")).length) return;
  }
}

function showCommand(body, key) {
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const authorization = key ? ' -H "Authorization: Bearer $PAGETEXT_KEY"' : "";
  const line = `curl --compressed ${quote(address("1.0/articles"))}${authorization} -d ${quote(JSON.stringify(body))}`;
  byId("curl").textContent = line;
  byId("key-note").hidden = !key;
  byId("command").hidden = false;
  byId("copy").textContent = "Copy the curl line";
}

let newest = reading;

byId("form").onsubmit = async (event) => {
  event.preventDefault();
  // What is on screen stays, and goes on filling, until the server has taken the new request.
  if (newest !== reading) newest.abort();
  const own = (newest = new AbortController());
  try {
    const [urls, key] = [typedUrls(), typedKey()];
    const options = {
      formats: ["html", "markdown"],
      ...(byId("refresh").checked && { refresh: true }),
      ...(byId("pictures").checked && { pictures: "stored" }),
    };
    const ask = (urls) => post("1.0/articles", { urls, ...options }, key, own.signal);
    say("Reading…");
    const response = await ask(urls);
    reading.abort();
    reading = own;
    picturesAreStored = Boolean(options.pictures);
    showCommand({ urls, ...options }, key);
    reset(urls);
    await follow(response, ask, own.signal);
  } catch (error) {
    if (own.signal.aborted) return;
    for (const index of reading === own ? having("pending") : []) {
      results[index].status = "stopped";
      drawResult(index);
      if (index === chosen) choose(index);
    }
    sayFailure(error);
  }
};

byId("subscribe").onclick = async () => {
  try {
    const options = {
      items: byId("items").value,
      ...(byId("outbound").checked && { follow: "outbound" }),
      ...(byId("pictures").checked && { pictures: "stored" }),
    };
    const answer = await (await post("1.0/feed-addresses", { urls: typedUrls(), ...options }, typedKey())).json();
    const rows = answer.results.map(({ url, path, error }) => {
      const row = element("li");
      if (error) return Object.assign(row, { textContent: `${url}: ${error.message}` });
      const [text, button] = [element("code", address(path)), element("button", "Copy the feed address")];
      button.onclick = () => copy(text, button);
      row.append(text, button);
      return row;
    });
    byId("feeds").replaceChildren(...rows);
    say("Subscribe to each address in your feed reader. Anyone who has one can read that feed.");
  } catch (error) {
    byId("feeds").replaceChildren();
    sayFailure(error);
  }
};

byId("book").onclick = async () => {
  const [button, urls] = [byId("book"), results.map(({ url }) => url)];
  button.disabled = true;
  try {
    const key = typedKey();
    const ask = () => post("1.0/books", { urls }, key);
    say("Fetching the pictures, and making the book…");
    let response;
    while ((response = await ask()).status === 202) {
      await response.body.cancel();
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
    const name = `articles-${new Date().toISOString().slice(0, 10)}.epub`;
    download(await response.blob(), name);
    say(`The book is in your downloads: ${name}.${having("error").length ? " Its last chapter names the links that failed." : ""}`);
  } catch (error) {
    sayFailure(error);
  } finally {
    button.disabled = false;
  }
};

// In the form, Enter would press Read.
byId("items").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  byId("subscribe").click();
};

byId("copy").onclick = () => copy(byId("curl"), byId("copy"));
