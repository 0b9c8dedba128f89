"""A seeded Random gives .NET's numbers. The expected ones are Mono's."""

import pytest

from usqlpy.dotnet.numbers.randomness import Random


@pytest.mark.parametrize(
    ("seed", "expected"),
    [
        (0, [1559595546, 81, 2, 1198642030, 0.55888479461841511, 1399989043]),
        (42, [1434747710, 14, -4, -1122627736, 0.26259267528662117, 1994420356]),
        (-42, [1434747710, 14, -4, -1122627736, 0.26259267528662117, 1994420356]),
        (2147483647, [1559595546, 81, 2, 1198642030, 0.55888479368709254, 1379292397]),
        (-2147483648, [1559595546, 81, 2, 1198642030, 0.55888479368709254, 1379292397]),
    ],
)
def test_seed_fixes_the_sequence(seed, expected):
    random = Random(seed)
    drawn = [random.next(), random.next_below(100), random.next_between(-5, 5)]
    drawn += [random.next_between(-(2**31), 2**31 - 1), random.next_double()]
    drawn.append([random.next() for _ in range(1001)][-1])
    assert drawn == expected


def test_generators_with_no_seed_differ():
    assert len({Random().next() for _ in range(5)}) > 1
