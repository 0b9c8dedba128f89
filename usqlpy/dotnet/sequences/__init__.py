"""Arrays, SQL.ARRAY, SQL.MAP, the generic collections, and LINQ over all of them."""
