"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input or set-up. The message says what arrived, what was expected and what to change.

    The command line prints it without a traceback, and a node logs it and carries on.
    """
