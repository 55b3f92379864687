"""Learning how this process ends. Python tells its exit handlers neither the exception nor the exit code."""

import atexit
import builtins
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

_last_exit: list[tuple[Any, FrameType]] = []  # its code, and the script's outermost frame


def note_exits() -> None:
    """Wrap `sys.exit`, `exit` and `quit`. `init` would be too late, since `sys.exit(main())` looks it up first."""

    def noting(leave: Callable[[Any], Any]) -> Any:
        def exit(code: Any = None) -> Any:
            if threading.current_thread() is threading.main_thread():
                _last_exit[:] = [(code, list(_frames())[-1])]
            return leave(code)

        return exit

    sys.exit = noting(sys.exit)
    for name in ("exit", "quit"):
        if hasattr(builtins, name) and not _is_prompt():
            setattr(builtins, name, noting(getattr(builtins, name)))
    atexit.register(_last_exit.clear)  # the frame would keep the script's open files from being closed


def at_end(handler: Callable[[BaseException | None], None]) -> None:
    """Call it when this process ends, with the exception that ends it or None. An exit is a SystemExit."""
    earlier = id(getattr(sys, "last_value", None))

    def cause() -> BaseException | None:
        if _is_prompt():  # it outlives its errors
            return None
        if (error := getattr(sys, "last_value", None)) and id(error) != earlier:
            return error
        return next((SystemExit(code) for code, script in _last_exit if not _has_returned(script)), None)

    # A child of `multiprocessing` runs inside this function, which catches its exception and may skip `atexit`.
    child = next((frame for frame in _frames() if frame.f_code.co_qualname == "BaseProcess._bootstrap"), None)
    if child is None:
        atexit.register(lambda: handler(cause()))
    else:
        from multiprocessing.util import Finalize

        Finalize(None, lambda: handler(sys.exception() or SystemExit(child.f_locals.get("exitcode"))), exitpriority=0)


def _is_prompt() -> bool:
    return hasattr(sys, "ps1")


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _has_returned(frame: FrameType) -> bool:
    """If the script got to its last line, it caught the exit and went on."""
    from dis import opname

    return opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN")
