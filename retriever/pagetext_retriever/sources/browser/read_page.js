// Runs in an isolated world, where the page's scripts cannot change what it calls.
// Gives the length of the page's text, and its markup too if that length is not within 30 of `known`.
(known, mostCharacters) => {
  const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
  const UNSHOWN = /^(style|noscript|template)$/;
  const escape = (text) => text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);

  // The tree as it is drawn: a shadow root in place of its host's children, and those in place of its slots.
  const children = (node) => {
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return assigned.length ? assigned : (node.shadowRoot ?? node).childNodes;
  };

  const length = (node) => {
    if (node instanceof Text) return node.data.trim().length;
    if (!(node instanceof Element) || node.localName === "script" || UNSHOWN.test(node.localName)) return 0;
    let sum = 0;
    for (const child of children(node)) sum += length(child);
    return sum;
  };

  const parts = ["<!doctype html>"];
  const write = (node) => {
    if (node instanceof Text) parts.push(escape(node.data));
    if (!(node instanceof Element) || (UNSHOWN.test(node.localName) && !(node instanceof SVGElement))) return;
    const name = node.localName;
    if (name !== "slot") {
      parts.push(`<${name}`);
      for (const attribute of node.attributes) parts.push(` ${attribute.name}="${escape(attribute.value)}"`);
      parts.push(name === "pre" ? ">\n" : ">");
    }
    if (name === "script") parts.push(node.textContent.replace(/<(?=\/script|!--)/gi, "\\u003c"));
    else for (const child of children(node)) write(child);
    if (name !== "slot" && !VOID.test(name)) parts.push(`</${name}>`);
  };

  const characters = length(document.documentElement);
  if (known !== null && Math.abs(characters - known) <= 30) return { characters };
  write(document.documentElement);
  return { characters, url: location.href, html: parts.join("").slice(0, mostCharacters + 1).toWellFormed() };
}
