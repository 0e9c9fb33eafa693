"""tantivy and OpenSearch: each keeps an index, and translates the query tree."""
