"""The .NET library, a file to a type. Each member is declared once, by its C# signature; `declare` shows how.

The binder, the engines and the reference page all read those declarations through `library`.
"""
