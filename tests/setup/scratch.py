from dataclasses import replace


def put(path, content, mode=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if mode:
        path.chmod(mode)
    return path


def having(user, **variables):
    return replace(user, environment=user.environment | {n: str(v) for n, v in variables.items()})


def everything_in(folder):
    """Each file, folder and link, with its mode and what it holds."""

    def content(path):
        return path.readlink() if path.is_symlink() else path.is_dir() or path.read_bytes()

    return {path: (path.lstat().st_mode, content(path)) for path in folder.rglob("*")}
