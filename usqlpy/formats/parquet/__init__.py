"""`Extractors.Parquet` and `Outputters.Parquet`.

`members` declares them. `reading` and `writing` convert whole Arrow arrays to and from the form in which engines store
each type, so an engine can use them without making a Python value of each cell. They import Arrow only when called.
"""
