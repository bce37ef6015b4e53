// Downloads the list as a book. That can outlast the list, and is then told apart from the next one's status.
byId("book").onclick = async () => {
  const [button, list] = [byId("book"), rows];
  // A button that is really disabled loses the keyboard's focus.
  if (button.ariaDisabled) return;
  button.ariaDisabled = true;
  const tell = (text, failed) => {
    if (list !== rows) return (byId("previous-book").textContent = `For the previous list: ${text}`);
    button.ariaDisabled = null;
    say(text, failed);
  };
  try {
    const key = typedKey();
    // Until a row is done, it is not known which of its spellings is the link.
    const isOpen = ({ tries, result }) => result.status === "pending" && tries.length > 1;
    while (list === rows && list.some(isOpen)) await pause(0.2);
    const chapters = list.filter(({ url, result }) => url && !isFeed(result));
    const ask = () => post("1.0/books", { urls: urlsOf(chapters) }, key);
    if (list === rows) say("Fetching the pictures, and making the book…");
    let response;
    while ((response = await ask()).status === 202) {
      await response.body.cancel();
      await pause(1);
    }
    const name = `articles-${new Date().toISOString().slice(0, 10)}.epub`;
    download(await response.blob(), name);
    const failures = chapters.some(({ result }) => result.error) ? " Its last chapter names the links that failed." : "";
    tell(`The book is in your downloads: ${name}.${failures}`);
  } catch (error) {
    tell(whyItFailed(error), true);
  }
};
