"""The event loop that a Pipecat service runs on."""

import asyncio
import ssl
from functools import cache
from typing import Any


@cache
def _default_context(paths: ssl.DefaultVerifyPaths) -> ssl.SSLContext:
    """Returns what asyncio would make for `ssl=True`. `paths` is only the cache's key."""
    return ssl.create_default_context()


class ServiceLoop(asyncio.SelectorEventLoop):
    """Reads the trusted certificates once a process. asyncio reads them for each connection, which takes 30 ms."""

    async def create_connection(self, *arguments: Any, **options: Any) -> Any:
        if options.get("ssl") is True:
            options["ssl"] = _default_context(ssl.get_default_verify_paths())
        return await super().create_connection(*arguments, **options)
