// Commands for a shell: the list's curl line, and those for a list that is too long for this page. None holds the key.
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const LONGEST_WAIT = 60;

// With `refresh`, each run would start a slow list over and never see its end.
function showCurl({ key, refresh, ...options }) {
  const header = key ? ' -H "Authorization: Bearer $PAGETEXT_KEY"' : "";
  const body = JSON.stringify({ urls: urlsOf(linkRows()), ...options, wait: LONGEST_WAIT });
  byId("curl").textContent = `curl --compressed ${quoted(address("1.0/articles"))}${header} -d ${quoted(body)}`;
  byId("key-note").hidden = !key;
  byId("refresh-note").hidden = !refresh;
  byId("command").hidden = false;
  byId("copy").textContent = "Copy the curl line";
}

// --input refuses a line that may hold a second link or other cells. Brackets say that it is one link.
function lineOfList(link) {
  const encoded = link.replace(/[\s<>"，；、]|[,;|](?=\W?(?:https?:\/\/|www\.|[\w-]+\.[a-z.]{2,}\/))/gi, encodeURIComponent);
  return /[,;|]/.test(encoded) ? `<${encoded}>` : encoded;
}

// The commands take one link a line and nothing else, so they get the links that were found, and not what was pasted.
// Gives the words for the status line.
function offerCommands(links) {
  const options = `--server ${quoted(address(".").slice(0, -1))} --input links.txt`;
  const notes = byId("pictures").checked ? "articles --pictures" : "articles";
  byId("get-command").textContent = `pagetext get ${options} --output-dir ${notes}`;
  byId("book-command").textContent = `pagetext book ${options} --output articles.epub`;
  const file = links.map(({ tries }) => `${lineOfList(tries[0])}\n`);
  byId("save-links").onclick = () => download(new Blob(file, { type: "text/plain" }), "links.txt");
  const shortened = links.filter(({ url, tries }) => url !== tries[0]).length;
  byId("shortened-note").textContent = shortened ? `It leaves off the punctuation or words after ${counted(shortened, "link")}.` : "";
  for (const button of document.querySelectorAll("#long-list pre + button")) button.textContent = "Copy";
  byId("long-list").hidden = false;
  return "These commands take them all.";
}

byId("copy").onclick = () => copy(byId("curl"), byId("copy"));

for (const button of document.querySelectorAll("#long-list pre + button")) {
  button.onclick = () => copy(button.previousElementSibling, button);
}
