"""One sanitised tree for every kind of document. Its HTML, text and Markdown are written from it."""
