"""Small random changes to text."""


def mutated(rng, parts, vocabulary):
    """`parts`, a sequence of characters or tokens, joined after one to three changes."""
    parts = list(parts)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        at, other = rng.randrange(len(parts) + 1), rng.randrange(len(parts) + 1)
        run = parts[other : other + rng.choice([1, 1, 2, 5])]
        match rng.randrange(6):
            case 0:
                del parts[at : at + rng.choice([1, 1, 2, 5])]
            case 1:
                parts[at:at] = [rng.choice(vocabulary)]
            case 2 | 3:
                parts[at : at + 1] = [rng.choice(vocabulary)]
            case 4:
                parts[at:at] = run
            case 5:
                parts[other:other] = run * rng.choice([1, 2, 7, 40])
    return "".join(parts)


def literal(text):
    """`text` as a C# string."""
    return '@"' + text.replace('"', '""') + '"'
