import asyncio
from concurrent.futures import ThreadPoolExecutor


def finish(coroutine):
    """Its result, from a loop in another thread, since Playwright may have this thread's."""
    with ThreadPoolExecutor() as apart:
        return apart.submit(asyncio.run, coroutine).result()
