"""The Lark grammars of U-SQL and of the C# inside it."""
