// The form: what was typed, and what each button does with it.
const MOST_URLS = 100;
let listed = "";
let reading = new AbortController();
let newest = reading;

function say(text, failed = false) {
  Object.assign(byId("status"), { textContent: text, className: failed ? "error" : "" });
}

function urlsIn(entries, whenTooMany) {
  const links = entries.filter(({ url }) => url);
  if (links.length > MOST_URLS) throw new Error(`That is ${links.length} links, and this page takes ${MOST_URLS}. ${whenTooMany(links)}`);
  if (links.length) return links.map(({ tries }) => tries[0]);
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

function clear() {
  reading.abort();
  listed = "";
  listRows([]);
  byId("feeds").replaceChildren();
  byId("command").hidden = byId("long-list").hidden = true;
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
    const [urls, key] = [urlsIn(entries, offerCommands), typedKey()];
    const options = { formats: ["html", "markdown"], ...(byId("refresh").checked && { refresh: true }), ...typedPictures() };
    const start = () => {
      reading.abort();
      [reading, listed] = [own, JSON.stringify(entries)];
      picturesAreStored = Boolean(options.pictures);
      askedWith = { key, ...options };
      listRows(entries, rows.indexOf(chosen));
      showCurl(askedWith);
    };
    say("Reading…");
    // The rows of the same list stay, and go on filling, until the server has taken the new request.
    if (isNew) start();
    const response = await post("1.0/articles", { urls, ...options }, key, own.signal);
    if (!isNew) start();
    await follow(response, askedWith, own.signal);
    showCurl(askedWith);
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
    urlsIn(entries, () => "Paste fewer at a time, or give your reader's list of feeds to: pagetext feed --opml FILE");
    await listFeeds(entries, typedKey(), own.signal);
  } catch (error) {
    if (own.signal.aborted) return;
    own.abort();
    byId("feeds").replaceChildren();
    say(whyItFailed(error), true);
  }
};

// In the form, Enter would press Read.
byId("items").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  byId("subscribe").click();
};
