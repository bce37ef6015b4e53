"""One sanitised tree for every kind of document. Its HTML, text, Markdown and list of pictures are written from it."""
