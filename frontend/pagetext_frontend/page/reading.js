// Reads the rows' links. Each row's `steps` yield one request at a time, and all rows' requests go out as batches.
const OPTIONS_FOR = {
  read: (options) => options,
  stored: ({ refresh, ...options }) => options,
  compare: () => ({ formats: [] }),
};

// A failed refresh answers with the error alone, so the stored copy is asked for next.
function* readOrStored(url, refresh) {
  const result = yield { url, purpose: "read" };
  if (!refresh || !result.error || isFeed(result) || isNeverFetched(result.error)) return result;
  const stored = yield { url, purpose: "stored", failed: result };
  if (!stored.article) return result;
  if (stored.cache !== "miss") stored.article.last_error ??= result.error;
  return stored;
}

function advance(row, answer) {
  if (answer?.status === "pending") {
    if (row.request.purpose === "read") row.result = answer;
  } else {
    const { done, value } = row.steps.next(answer);
    if (done) [row.result, row.lost] = value;
    else if ((row.request = value).purpose === "read") row.result = { url: value.url, status: "pending" };
  }
  draw(row);
}

async function hear(response, asked, signal) {
  let heard = 0;
  for await (const { index, ...result } of lines(response)) {
    signal.throwIfAborted();
    heard++;
    advance(asked[index], result);
    sayTotal();
  }
  if (heard < asked.length) throw new TypeError("cut short");
}

// `response` answers each row's first request.
async function follow(response, { key, ...options }, signal) {
  for (const row of linkRows()) {
    row.steps = readLink(row, (url) => readOrStored(url, options.refresh));
    advance(row);
  }
  await hear(response, linkRows(), signal);
  for (let open; (open = having("pending")).length; ) {
    const batches = Object.entries(OPTIONS_FOR).map(async ([purpose, optionsFor]) => {
      const asked = open.filter(({ request }) => request.purpose === purpose);
      const body = { urls: asked.map(({ request }) => request.url), ...optionsFor(options) };
      if (asked.length) await hear(await post("1.0/articles", body, key, signal), asked, signal);
    });
    const refused = (await Promise.allSettled(batches)).find(({ reason }) => reason);
    if (refused) throw refused.reason;
    signal.throwIfAborted();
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
    row.result = row.request?.failed ?? { url: row.result.url, status: "stopped" };
    draw(row);
  }
}
