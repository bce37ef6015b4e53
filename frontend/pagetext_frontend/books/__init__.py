"""Articles as an EPUB book. Only this folder of the frontend uses lxml, so import `binding` at first use."""
