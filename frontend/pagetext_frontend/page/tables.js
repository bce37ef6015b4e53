// Reads pasted CSV, such as another reader's export. Only one cell of a row is its link: the others are private.
const SEPARATORS = [",", "\t", ";"];
const LINK_COLUMN = /^(?:url|link)$/i;
const SAVE_TIME = /^(?:\d{10}(?:\d{3})?$|\d{4}-\d\d-\d\d[T ]\d\d:)/;
const WEB_LINK = /^https?:\/\/\S+$/i;
// A link, and then what no link holds: a quoted or empty cell, a title, or words with a cell after them.
const LINK_THEN_CELLS = /^https?:\/\/[^\s,]+,(?:"|,(?!\d)|\p{Lu}\S*\s|[^\s,].*(?:,,(?!\d)|,"|\s.*\S,\S))/u;
const QUOTED_LINK_THEN_CELLS = /^"https?:\/\/[^\s"]+",(?!\s|"http|$)/;

// The row that starts at `start`, and where it ends. A quoted cell may hold line breaks.
function rowAt(text, start, separator) {
  const cell = new RegExp(`(?:"((?:[^"]|"")*)" *|([^${separator}\\n]*))(${separator}|\\n|$)`, "y");
  cell.lastIndex = start;
  for (const cells = []; ; ) {
    const [, quoted, plain, after] = cell.exec(text);
    cells.push(tidied(quoted?.replaceAll('""', '"') ?? plain));
    if (after !== separator) return { cells, separator, end: cell.lastIndex };
  }
}

const isHeader = ({ cells }) => cells.length > 1 && cells.some((cell) => LINK_COLUMN.test(cell)) && !cells.join().includes("://");
const timeColumn = ({ cells }) => (cells.length > 3 ? cells.findIndex((cell) => SAVE_TIME.test(cell)) : -1);

// With no header, a row is known by its save time. A title or a note may be an address too, and a cover follows the time.
function linkBeforeTime(row) {
  const links = row.cells.slice(0, timeColumn(row)).filter((cell) => WEB_LINK.test(cell));
  const isInstapapers = timeColumn(row) === 4 && /^\d+$/.test(row.cells[4]);
  return links.at(isInstapapers ? 0 : -1) ?? "";
}

// Gives each line as { line }, and each row of a table as { line, cell }, with the cell that should hold its link.
function* linesAndRows(pasted) {
  const text = pasted.replace(/\r\n?|[\u2028\u2029]/g, "\n").replaceAll("\ufeff", "").replace(/^\s*\n/, "");
  for (let start = 0, header; start < text.length; ) {
    const lineEnd = text.indexOf("\n", start) + 1 || text.length;
    const line = tidied(text.slice(start, lineEnd));
    const readings = SEPARATORS.map((separator) => rowAt(text, start, separator));
    // Further down, "a comma, link" is more likely a sentence.
    const heading = readings.find((row) => isHeader(row) && (start === 0 || row.cells.length > 3));
    header = heading ?? header;
    const column = header?.cells.findIndex((cell) => LINK_COLUMN.test(cell));
    const named = readings.find(({ separator, cells }) => separator === header?.separator && cells.length >= header.cells.length);
    const timed = readings.find((row) => timeColumn(row) > 0);
    const led = LINK_THEN_CELLS.test(line) || QUOTED_LINK_THEN_CELLS.test(line) ? readings[0] : undefined;
    if (line) yield { line, cell: heading ? "" : (named?.cells[column] ?? (timed && linkBeforeTime(timed)) ?? led?.cells[0]) };
    start = (named ?? timed ?? led)?.end ?? lineEnd;
  }
}
