"""Every target, by name. One takes a random generator and an empty folder, and raises on what it finds."""

from tests.fuzz import format_strings, json_files, paths, scripts

TARGETS = {
    "tokens": scripts.tokens,
    "subtrees": scripts.subtrees,
    "descendants": scripts.descendants,
    "format-members": format_strings.members,
    "format-scripts": format_strings.in_scripts,
    "input-paths": paths.inputs,
    "output-paths": paths.outputs,
    "row-paths": json_files.row_paths,
    "json-slices": json_files.slices,
}
