// Offers the revisions of the chosen row's article. The row keeps their list as `revisions`, and the one picked as `opened`.
// The key and the options with which the rows were read.
let askedWith = {};

function revisionLabel({ fetched_at: fetchedAt, word_count: words, title, current }) {
  const time = `${fetchedAt.slice(0, 16).replace("T", " ")} UTC`;
  return [current && "Current", time, counted(words, "word"), title].filter(Boolean).join(" · ");
}

function revisionNote(row, shown) {
  if (row.revisions.some(({ revision, current }) => current && revision === shown)) return "";
  if (!askedWith.refresh || shown !== row.result.article.revision) return "This is not the current copy.";
  return "“Fetch again” gave this copy, but the server keeps another as the current one. Only an operator's key replaces that.";
}

function drawRevisions(row) {
  byId("revisions").hidden = !(row?.revisions?.length > 1);
  if (byId("revisions").hidden) return;
  const shown = viewed.article.revision;
  byId("revision").replaceChildren(...row.revisions.map((each) => new Option(revisionLabel(each), each.revision)));
  byId("revision").value = shown;
  byId("revision-note").textContent = revisionNote(row, shown);
}

// Only an article that is opened is asked about, since each request counts towards the key's rate.
async function offerRevisions(row) {
  drawRevisions(row);
  if (!row?.result.article || row.revisions) return;
  row.revisions = [];
  // After a failure the article is still there to read, and choosing its row asks again.
  ({ revisions: row.revisions } = await get("1.0/revisions", { url: row.result.url }, askedWith.key).catch(() => ({})));
  if (row === chosen) drawRevisions(row);
}

byId("revision").onchange = async () => {
  const [row, revision, { key, formats, pictures = "original" }] = [chosen, byId("revision").value, askedWith];
  // Arrow keys pick one after another, faster than they arrive.
  const isStillWanted = () => row === chosen && revision === byId("revision").value;
  try {
    const query = { url: row.result.url, revision, formats, pictures };
    const result = revision === row.result.article.revision ? row.result : await get("1.0/articles", query, key);
    if (!isStillWanted()) return;
    row.opened = result;
    choose(row);
  } catch (error) {
    if (!isStillWanted()) return;
    drawRevisions(row);
    byId("revision-note").textContent = `That revision was not opened. ${whyItFailed(error)}`;
  }
};
