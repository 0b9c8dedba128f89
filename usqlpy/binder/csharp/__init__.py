"""C# expressions: names, conversions, overloads, operators and lambdas, by the rules of the C# specification."""
