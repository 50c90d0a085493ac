"""Carries Ctrl-C, and whatever a monitor raises, out of the library."""

import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

_SIGNALS = signal.valid_signals()


class Watch(ExitStack):
    """Python runs signal handlers in the library's callback, and ctypes drops what is raised there.
    So within this block a handler's exception is kept. It stops the iteration, and is raised by
    the block's end, where no handle is half made."""

    def __init__(self) -> None:
        super().__init__()
        self.raised: BaseException | None = None
        self.has_stopped = False
        self.hears_signals = threading.current_thread() is threading.main_thread()

    def __enter__(self) -> "Watch":
        self.callback(self.raise_kept)
        try:
            for number in _SIGNALS if self.hears_signals else ():
                handler = signal.getsignal(number)
                if callable(handler):
                    guarded = partial(self._guard, handler)
                    self.callback(self._restore, number, guarded, handler)
                    signal.signal(number, guarded)
        except BaseException:  # from a handler whose turn had not come
            self.close()
            raise
        return self

    def _guard(self, function: Callable[..., object], *arguments: object) -> bool:
        try:
            return bool(function(*arguments))
        except BaseException as error:
            self.raised = self.raised or error
            return True

    @staticmethod
    def _restore(number: int, guarded: object, handler: Callable[..., object]) -> None:
        if signal.getsignal(number) is guarded:  # or else the handler has installed another
            signal.signal(number, handler)

    def raise_kept(self) -> None:
        raised, self.raised = self.raised, None
        if raised is not None:
            raise raised from None

    def monitor(self, prototype: type, users: Callable[..., object] | None) -> object:
        """The library's callback, or None if there is nothing to watch for."""

        def should_stop(_data: object, *progress: object) -> bool:
            if users is not None and self.raised is None and not self.has_stopped:
                self.has_stopped = self._guard(users, *progress)
            return self.has_stopped or self.raised is not None

        return prototype(should_stop) if users is not None or self.hears_signals else None
