"""SQL functions on numbers. On doubles they follow IEEE 754 and never raise: `sqrt(-1)` is NaN and `ln(0)` is -inf."""

from usqlpy.sql.terms import Primitive

absolute = Primitive("abs")
"""The magnitude, in the argument's type. The argument is not the least integer of its type."""

truncate = Primitive("trunc")
"""A double or a fixed-point number, cut toward zero. A double keeps its sign."""

floor = Primitive("floor")
"""The greatest whole double that is not above the argument."""

ceiling = Primitive("ceil")
"""The least whole double that is not below the argument."""

round_half_away = Primitive("round")
"""The nearest whole double; of two, the one farther from zero."""

round_half_even = Primitive("round_even")
"""Of (double, 0): the nearest whole double; of two, the even one."""

is_nan = Primitive("isnan")
is_infinite = Primitive("isinf")
is_finite = Primitive("isfinite")

power = Primitive("pow")
"""C's `pow`, which is exact for the powers of ten up to 1e22."""

# Each is the C function of its name; `ln` is C's `log`.
square_root = Primitive("sqrt")
exp = Primitive("exp")
ln = Primitive("ln")
log10 = Primitive("log10")
sin = Primitive("sin")
cos = Primitive("cos")
tan = Primitive("tan")
asin = Primitive("asin")
acos = Primitive("acos")
atan = Primitive("atan")
atan2 = Primitive("atan2")
sinh = Primitive("sinh")
cosh = Primitive("cosh")
tanh = Primitive("tanh")

printf = Primitive("printf")
"""C's `printf`, for `%d`, `%x`, `%f` and `%G` with widths and precisions. `%,d` puts commas between thousands."""
