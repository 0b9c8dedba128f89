"""The XML classes of Microsoft.Analytics.Samples.Formats, which need no assembly here.

`parsing` reads XML with nothing fetched or expanded, `paths` runs XPath, and `markup` writes a node's content as .NET
does, which is what a column holds. `streaming`, `documents` and `outputter` declare what scripts use.
"""

NAMESPACE = "Microsoft.Analytics.Samples.Formats.Xml"
