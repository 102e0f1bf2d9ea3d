"""What fecli asks of glibc's allocator. Under another C library, nothing."""

from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGEST_REUSED = 32 << 20  # bytes; a larger array gets pages of its own from the system


def reuse_freed_memory() -> None:
    """For the whole process, so it is the command's to call, and not the Python API's."""
    # Or else each chunk's buffers go back to the system, and are faulted in again.
    _call("mallopt", _M_MMAP_THRESHOLD, _LARGEST_REUSED)
    _call("mallopt", _M_TRIM_THRESHOLD, 256 << 20)
    # With an arena for each thread, what one frees is of no use to the others.
    _call("mallopt", _M_ARENA_MAX, 1)


def make_room(size: int) -> None:
    """Before an array of that many bytes. If it cannot reuse freed memory, that is given back."""
    if size > _LARGEST_REUSED:
        _call("malloc_trim", 0)


def _call(function: str, *arguments: int) -> None:
    with suppress(ImportError, AttributeError, OSError):
        import ctypes

        getattr(ctypes.CDLL(None), function)(*arguments)
