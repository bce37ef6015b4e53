"""Types and formats that the frontend and the retriever share."""
