// Asks the server, and turns its refusals into words for this page.
const address = (path) => new URL(path, location.href).href;
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
const authorization = (key) => (key ? { Authorization: `Bearer ${key}` } : {});

async function post(path, body, key, signal) {
  const headers = { Accept: "application/x-ndjson", ...authorization(key) };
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

async function get(path, query, key) {
  const response = await fetch(address(`${path}?${new URLSearchParams(query)}`), { headers: authorization(key) });
  const answer = await response.json();
  if (answer.error) throw new Error(inPageWords(answer.error));
  return answer;
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}

function whyItFailed(error) {
  const isCut = error instanceof TypeError || error instanceof SyntaxError;
  return isCut ? "The connection to the server failed. Check that it is running, and try again." : error.message;
}
