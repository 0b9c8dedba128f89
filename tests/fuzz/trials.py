"""Run one trial, and say what is wrong with its outcome."""

import random
import signal

import usqlpy
from usqlpy.diagnostics import Code

# Over the ten seconds that one search by a regular expression may take.
PATIENCE_SECONDS = 20


class Hang(BaseException):
    """Not an Exception, so that nothing on the way catches it."""


def attempt(target, seed, folder):
    def give_up(*_):
        raise Hang(f"no result after {PATIENCE_SECONDS} s")

    before = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PATIENCE_SECONDS)
    try:
        return target(random.Random(seed), folder)
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


def refusal(folder, text, **options):
    """Run a script over the data in `folder`/data, and give its error if it has one."""
    script = folder / "script.usql"
    script.write_text(text, encoding="utf-8")
    (folder / "data").mkdir(exist_ok=True)
    try:
        usqlpy.run(script, data_root=folder / "data", user_code=False, threads=1, **options)
    except usqlpy.UsqlError as error:
        words = str(error)
        assert all(each.code is not Code.ENGINE for each in error.diagnostics), words
        return error
    return None
