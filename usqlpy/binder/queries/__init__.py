"""Rowset expressions: each kind of query, bound to the few relations that engines have to run."""
