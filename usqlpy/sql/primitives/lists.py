"""Lists. Positions count from 1."""

from usqlpy.sql.terms import Primitive

size = Primitive("array_length")
count_not_null = Primitive("list_count")
count_distinct = Primitive("list_unique")
"""Nulls are not counted."""
item_at = Primitive("list_extract", partial=True)
"""NULL past the end. A position below 1 is the engine's affair."""
position_of = Primitive("list_position", partial=True, strict=False)
"""The first position of a value, which may be NULL, or NULL if it is not there."""
between_positions = Primitive("list_slice")
"""Both ends are included, and clipped to the list."""
transform = Primitive("list_transform")
"""The lambda may take the position too."""
keep_where = Primitive("list_where")
"""The items whose flag, in a second list, is true."""
joined = Primitive("list_concat", strict=False)
flattened = Primitive("flatten")
reversed_list = Primitive("list_reverse")
sorted_list = Primitive("list_sort")
integers = Primitive("range")
"""From a start up to, but not including, an end."""
total = Primitive("list_sum", partial=True)
least = Primitive("list_min", partial=True)
greatest = Primitive("list_max", partial=True)
join_text = Primitive("array_to_string")
"""The texts that are not NULL, with a constant separator between them."""
