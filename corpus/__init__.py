"""What is searched: keywords, entries, the FAISS index and the starter corpus."""
