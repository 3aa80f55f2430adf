"""The one path for tables: text or a DataFrame → `Table` → `Listing` of edges → `Graph`.

`rows`, `headers`, `text` and `arrow` cut text into a `Table`. A `Layout` says how its rows become
edges; `ends`, `ids` and `ties` hold the rules for what it leaves open, and `edges` applies it.
"""
