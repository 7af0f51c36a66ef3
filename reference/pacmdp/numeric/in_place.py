"""Compiled steps that take well under a microsecond."""

from pacmdp.numeric.compiled import Function, compiled


def compiled_in_place(function: Function) -> Function:
    """As `compiled`, for a function that allocates nothing. It is inlined, and counts no references to arrays.

    Counting them makes a small projection six times slower.
    """
    dispatcher = compiled(function)
    vars(dispatcher).get("targetoptions", {}).update(_nrt=False, forceinline=True)
    return dispatcher
