// Gives feed addresses. The server signs any address, so each feed is tried before its address is shown.
const CHECKS_AT_ONCE = 4;

// Gives { error } if there is no feed, { doubt } if that is not known, and else nothing.
async function checkFeed(url, items, key, signal) {
  // With max=1, the check fetches one entry and not a hundred.
  const query = new URLSearchParams({ url, items, max: 1 });
  for (let tries = 0; tries < 5; tries++) {
    const response = await fetch(address(`1.0/feeds?${query}`), { headers: authorization(key), cache: "no-store", signal });
    if (response.ok) return response.body.cancel().then(() => ({}));
    const { status, error } = await response.json().catch(() => ({}));
    if (status === "error") return { error };
    if (status !== "pending") return { doubt: error?.message ?? `The server answered ${response.status}.` };
  }
  return { doubt: "The site has not answered yet." };
}

function feedAddress(path, doubt) {
  const [text, button] = [element("code", address(path)), element("button", "Copy the feed address")];
  button.onclick = () => copy(text, button);
  return [text, ...(doubt ? [element("small", `This address could not be tried, and may not work. ${doubt}`)] : []), button];
}

// Fills each link's `place` with its address or with why it has none. Gives the number of addresses.
async function fillFeeds(links, options, key, signal) {
  const response = await post("1.0/feed-addresses", { urls: links.map(({ tries }) => tries[0]), ...options }, key, signal);
  const waiting = (await response.json()).results.entries();
  for (const { place } of links) place.replaceChildren(element("small", "Looking for its feed…"));
  const [retries, outcomes] = [[], []];
  const work = async () => {
    for (const [index, { url, path, error: refusal }] of waiting) {
      const { place, tries: [, other], earlier } = links[index];
      const { error, doubt } = refusal ? { error: refusal } : await checkFeed(url, options.items ?? "", key, signal);
      // Where a feed is wanted, a page may be the site's answer to a wrong address too.
      if (other && error && (error.code === "unsupported_type" || needsOtherSpelling({ error }, other))) {
        retries.push({ tries: [other], place, earlier: error });
      } else if (error) {
        place.replaceChildren(problem(inPageWords(earlier && weight({ error: earlier }) >= weight({ error }) ? earlier : error)));
      } else {
        place.replaceChildren(...feedAddress(path, doubt));
      }
      outcomes.push(!error);
    }
  };
  await Promise.all(Array.from({ length: CHECKS_AT_ONCE }, work));
  return outcomes.filter(Boolean).length + (retries.length && (await fillFeeds(retries, options, key, signal)));
}

const problem = (text) => Object.assign(element("small", text), { className: "error" });

// A button that makes way for the address of a feed that was sent to be read.
function feedOffer(url) {
  const place = Object.assign(element("div"), { className: "feed", tabIndex: -1 });
  const button = place.appendChild(element("button", "Get its feed address"));
  button.onclick = async () => {
    place.focus();
    try {
      await fillFeeds([{ tries: [url], place }], typedPictures(), typedKey());
    } catch (error) {
      place.replaceChildren(problem(whyItFailed(error)), button);
    }
  };
  return place;
}

async function listFeeds(entries, key, signal) {
  const links = [];
  for (const { url, line, tries } of entries) {
    const place = Object.assign(element("div"), { className: "feed" });
    byId("feeds").appendChild(element("li")).append(element("bdi", url ?? line), place);
    if (url) links.push({ tries, place });
    else place.append(problem(NO_LINK));
  }
  const options = { ...typedFeedOptions(), ...typedPictures() };
  say("Looking for feeds…");
  const found = await fillFeeds(links, options, key, signal);
  const advice = options.items ? " For a link that is a feed already, clear the selector under “Feed options”." : "";
  if (!found) return say(`No feed was found.${advice}`, true);
  const tally = found < entries.length ? `${found} of ${entries.length} gave a feed.${advice} ` : "";
  say(`${tally}Subscribe to each address in your feed reader. Anyone who has one can read that feed.`);
}

const typedFeedOptions = () => ({ items: byId("items").value.trim(), ...(byId("outbound").checked && { follow: "outbound" }) });

// The options apply while their box is closed too.
function showFeedOptions() {
  const { items, follow } = typedFeedOptions();
  const set = [follow && "outbound links", items && `selector ${items}`].filter(Boolean).join(", ");
  byId("options-set").textContent = set && `: ${set}`;
}

byId("feed-options").oninput = showFeedOptions;
// A browser fills the form again when it comes back to the page.
addEventListener("pageshow", () => setTimeout(showFeedOptions));
