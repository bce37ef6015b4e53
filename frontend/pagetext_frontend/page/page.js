// The form: what was typed, and what each button does with it.
const MOST_URLS = 100;
let listed = "";
let reading = new AbortController();
let newest = reading;

function say(text, failed = false) {
  Object.assign(byId("status"), { textContent: text, className: failed ? "error" : "" });
}

function urlsIn(entries) {
  const urls = entries.flatMap(({ url }) => url ?? []);
  if (urls.length > MOST_URLS) throw new Error(`That is ${urls.length} links. Paste at most ${MOST_URLS} at a time.`);
  if (urls.length) return urls;
  listRows(entries);
  throw new Error("No link was found. Paste at least one, such as https://example.com/story.");
}

function typedKey() {
  // A secret is ASCII, so curly quotes around one can only have come from an editor.
  const key = byId("key").value.trim().replace(/^[“”‘’„«»]\s*|\s*[“”‘’«»]$/g, "");
  if (/[^ -~]/.test(key)) throw new Error("The key holds a character that no key has. Copy it again from where you got it.");
  return key;
}

const typedPictures = () => (byId("pictures").checked ? { pictures: "stored" } : {});

function showCommand(body, key) {
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const header = key ? ' -H "Authorization: Bearer $PAGETEXT_KEY"' : "";
  byId("curl").textContent = `curl --compressed ${quote(address("1.0/articles"))}${header} -d ${quote(JSON.stringify(body))}`;
  byId("key-note").hidden = !key;
  byId("command").hidden = false;
  byId("copy").textContent = "Copy the curl line";
}

function clear() {
  reading.abort();
  listed = "";
  listRows([]);
  byId("feeds").replaceChildren();
  byId("command").hidden = true;
}

function newRequest() {
  if (newest !== reading) newest.abort();
  return (newest = new AbortController());
}

byId("form").onsubmit = async (event) => {
  event.preventDefault();
  const [own, entries] = [newRequest(), findLinks(byId("urls").value)];
  const isNew = JSON.stringify(entries) !== listed;
  if (isNew) clear();
  try {
    const [urls, key] = [urlsIn(entries), typedKey()];
    const options = { formats: ["html", "markdown"], ...(byId("refresh").checked && { refresh: true }), ...typedPictures() };
    const ask = (urls) => post("1.0/articles", { urls, ...options }, key, own.signal);
    const start = () => {
      reading.abort();
      [reading, listed] = [own, JSON.stringify(entries)];
      picturesAreStored = Boolean(options.pictures);
      askedWith = { key, ...options };
      showCommand({ urls, ...options }, key);
      listRows(entries);
    };
    say("Reading…");
    // The rows of the same list stay, and go on filling, until the server has taken the new request.
    if (isNew) start();
    const response = await ask(urls);
    if (!isNew) start();
    await follow(response, ask, own.signal);
    showCommand({ urls: urlsOf(linkRows()), ...options }, key);
    // If this fails, the rows already say that their copies are old.
    watchStale(key, own.signal).catch(() => {});
  } catch (error) {
    if (own.signal.aborted) return;
    if (reading === own) stopPending();
    say(whyItFailed(error), true);
  }
};

byId("subscribe").onclick = async () => {
  const [own, entries] = [newRequest(), findLinks(byId("urls").value)];
  clear();
  try {
    urlsIn(entries);
    await listFeeds(entries, typedKey(), own.signal);
  } catch (error) {
    if (own.signal.aborted) return;
    own.abort();
    byId("feeds").replaceChildren();
    say(whyItFailed(error), true);
  }
};

byId("book").onclick = async () => {
  const [button, urls] = [byId("book"), urlsOf(linkRows())];
  // A button that is really disabled loses the keyboard's focus.
  if (button.ariaDisabled) return;
  button.ariaDisabled = true;
  try {
    const key = typedKey();
    const ask = () => post("1.0/books", { urls }, key);
    say("Fetching the pictures, and making the book…");
    let response;
    while ((response = await ask()).status === 202) {
      await response.body.cancel();
      await pause(1);
    }
    const name = `articles-${new Date().toISOString().slice(0, 10)}.epub`;
    download(await response.blob(), name);
    say(`The book is in your downloads: ${name}.${having("error").length ? " Its last chapter names the links that failed." : ""}`);
  } catch (error) {
    say(whyItFailed(error), true);
  } finally {
    button.ariaDisabled = null;
  }
};

// In the form, Enter would press Read.
byId("items").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  byId("subscribe").click();
};

byId("copy").onclick = () => copy(byId("curl"), byId("copy"));
