"""The AvroExtractor of Microsoft.Analytics.Samples.Formats. `container` finds a file's blocks for `extractor`."""
