"""Indexing and search of attached files. Other packages use `retriever` and `reranking`."""
