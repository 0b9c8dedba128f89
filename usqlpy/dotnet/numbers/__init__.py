"""The numeric types and bool: their operators, conversions and text, and Math, Convert, BitConverter and Random."""
