"""The statements and queries that define and use catalog objects. The rules of the catalog itself are in its room."""
