"""The two ways in which a contender can end up without a time."""


class Missing(Exception):
    """Something optional is not installed. The message says how to get it."""


class Failed(Exception):
    """A contender crashed, hung or wrote a bad answer. The benchmark will exit non-zero."""
