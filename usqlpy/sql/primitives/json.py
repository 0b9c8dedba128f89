"""Functions of JSON text, which must be valid unless `is_valid` is asked.

They also accept trailing commas, NaN and Infinity, and of two equal keys they see the first or both. The text that
they give is *compact*: it has no white space or needless escape, and a number with a point or an exponent is the
shortest that reads back as the same double, with `.0` if it is whole.
"""

from usqlpy.sql.terms import Primitive

is_valid = Primitive("json_valid")
keys = Primitive("json_keys")
"""(text): an object's keys, in order. (text, "$..*"): such a list for each value within it, at any depth."""
extract = Primitive("json_extract")
"""(text, "$.*" or "$[*]"): the compact text of each value of an object, or item of an array; else an empty list.

(text, list of paths): the compact text at each path, or NULL if there is nothing there.
"""
extract_text = Primitive("json_extract_string")
"""(text, "$"): the characters of a string."""
pretty = Primitive("json_pretty")
"""As compact text, but with a line for each item, four spaces to a level, and a space after each colon."""
quote = Primitive("to_json")
"""A string as compact JSON."""
sort_order = Primitive("list_grade_up")
"""The positions of a list's items, in the order of those items."""
items_at = Primitive("list_select")
"""(list, positions): the items at those positions."""
