"""Functions of strings. Positions count characters (code points) from 1, and regular expressions are RE2's."""

from usqlpy.sql.terms import Primitive

length = Primitive("length")
"""The number of characters."""
byte_length = Primitive("strlen")
"""The number of bytes in UTF-8."""
substring = Primitive("substring")
"""(text, start[, count]), cut off at the end of the text. `start` is at least 1 and `count` at least 0."""
position = Primitive("strpos")
"""(text, part): where `part` first occurs, 1 if it is empty, and 0 if it does not occur."""
contains = Primitive("contains")
starts_with = Primitive("starts_with")
ends_with = Primitive("ends_with")
replace = Primitive("replace")
"""(text, old, new): every `old`, which is not empty, from the left and without overlaps."""
repeat = Primitive("repeat")
"""(text, count), which is empty if `count` is not positive."""
upper = Primitive("upper")
lower = Primitive("lower")
"""Unicode's one-to-one case mappings, for the characters that `dotnet.text.casing` lets through."""
trim = Primitive("trim")
trim_start = Primitive("ltrim")
trim_end = Primitive("rtrim")
"""(text, characters): without any of `characters` at those ends."""
split = Primitive("string_split")
"""(text, separator): the pieces, empty ones too. `separator` is not empty."""
split_by_pattern = Primitive("string_split_regex")
"""(text, pattern): the same, for a pattern that never matches the empty string."""
keep_items = Primitive("list_filter")
"""(list, lambda): the items for which the lambda is true."""
code_point = Primitive("unicode")
"""The number of the first character of a text that is not empty."""
character = Primitive("chr")
"""The text of one code point, which is no surrogate."""
has_match = Primitive("regexp_matches")
"""(text, pattern): whether the pattern matches anywhere."""
first_match = Primitive("regexp_extract")
"""(text, pattern, group): that group of the first match, and empty if there is none."""
replace_matches = Primitive("regexp_replace")
r"""(text, pattern, replacement, "g"): every match replaced. `\0` to `\9` are groups and `\\` is a backslash."""
last = Primitive("right")
"""(text, count): the last `count` characters, or all if there are fewer. `count` is at least 0."""
trim_spaces = Primitive("trim")
"""Without spaces at either end. It may take other white space as well."""
