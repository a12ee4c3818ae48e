"""What a tool call's output is, going by what the call reads or asks for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from gapreel import shell
from gapreel.timeline.secrets.names import claim, is_secret_name
from gapreel.timeline.secrets.provenance import Provenance, of_file, of_input
from gapreel.timeline.tool_call import ToolCall

_SILENT = re.compile(r"cd|export|set|unset|source|\.|true|mkdir|chmod|touch|read|sleep|")
_PRINTS_FILES = re.compile(
    "cat|bat|head|tail|less|more|nl|tac|sort|uniq|cut|tr|strings|diff|base64|xxd|od|tee|type"
    "|Get-Content"
)
_SEARCHES = re.compile("[ef]?grep|rg|ag")
_TAKES_PATTERN = re.compile("[ef]?grep|rg|ag|sed|g?awk|[jy]q")
_TAKES_VALUE = re.compile(r"-[ABCefgmtT]|--(?:regexp|type|glob|include|exclude(?:-dir)?)")
_RUNS_CODE = re.compile(r"python[\d.]*|node|ruby|php|perl|bun|deno")

# These are matched against a program and its arguments.
_GIVES_STORE = re.compile(
    r"(?:env(?: -0)?|export(?: -p)?|set|declare -[px]+|(?:gci|dir|Get-ChildItem) [Ee]nv:)$"
    r"|(?:kubectl|oc|k) .*\bget .*\bsecrets?\b.*(?:yaml|json|template)"
    r"|(?:vault|bao) (?:kv get|read|operator init|token create|login|write -f)"
    r"|aws .*(?:get-secret-value|--with-decryption|create-access-key|get-session-token"
    r"|assume-role|export-credentials)"
    r"|az .*(?:secret show|keys list|appsettings list|credential show)"
    r"|netsh .*key=clear"
    r"|(?:heroku config|doppler secrets|infisical (?:secrets|export)|railway variables"
    r"|netlify env:list|chamber (?:read|env|export)|op item get|bw get item|git credential fill"
    r"|sops (?:-d|--decrypt|decrypt)|ansible-vault (?:view|decrypt)|rails credentials:show"
    r"|(?:terraform|tofu) output -json|dotnet user-secrets list|pulumi .*--show-secrets)"
    r"(?![:\w]| set\b)"
)
_GIVES_SECRET = re.compile(
    r"gh auth token|gcloud .*(?:print-(?:access|identity)-token|secrets versions access)"
    r"|aws .*get-login-password|(?:kubectl|oc) .*create token|op read|(?:go)?pass show"
    r"|bw get (?:password|totp)|secret-tool lookup|security find-\w+-password|keyring get"
    r"|\w+ (?:functions:)?(?:config|env):get|openssl rand|pwgen|wg gen(?:key|psk)|rails secret"
)
_GETS_BY_NAME = re.compile(
    r"(?:(?:terraform|tofu) output|\S+ (?:.* )?config(?:ure)? get|git config|[jy]q)"
    r"(?: -\S+)* (\S+)"
)
_GENERATES = re.compile(r"token_(?:hex|urlsafe)|generate_key|random_secret_key|randomBytes")
_PICKS_ONE = re.compile(
    r"base64 (?:-[dD]|--decode)|cut |g?awk .*print|jq -r"
    r"|.* (?:--?field|--plain|--query|\S*jsonpath)"
)
_KEEPS_NAMES_ONLY = re.compile(r"wc\b|sha\d+sum|md5sum|cut -d ?= -f ?1(?![-,\d])")

_VARIABLE = re.compile(r"(?:\$(?:env:|\{)?|\b(?:env|ENV|environ|getenv)(?:\.get)?\W{1,2})(\w+)")
_WHOLE_ENVIRONMENT = re.compile(r"(?:os\.environ|process\.env)(?:\)|$|\.items)")
_SELECTED = re.compile(r"(?i)\bselect\s([\w\s,.]{1,300}?)\sfrom\b")
_PATH = re.compile(r"[\w./~*-]{3,}+")
_NAME = re.compile(r"(?<![\w-])[\w-]++(?!/|\.\w{1,4}(?:\s|$))")
_LONGEST_READ = 1000
_PROCESS_IDS = ("shellId", "bash_id", "task_id", "pid", "session_id")
_TASK_OUTPUT = re.compile(r"[/\\]tasks[/\\]\w+\.output$")


def of_output(call: ToolCall) -> Provenance:
    if command := call.command or call.arguments["command"].text * (not call.changes):
        return of_command(command)
    kinds = [of_input(call.arguments.value, may_be_folder=call.kind == "search")]
    most = max([*kinds, *map(of_file, call.paths)])
    if most >= Provenance.STORE and (call.changes or len(call.paths) > 1):
        return Provenance.PARTLY_STORE  # The tool's own words, and some lines of the file.
    if call.kind == "mcp" and _speaks_of_a_secret(call.tool):
        return max(most, Provenance.PARTLY_STORE)
    asked = call.arguments["function"].text or call.arguments["expression"].text
    return max(most, Provenance.ASKED_FOR) if _speaks_of_a_secret(asked[:_LONGEST_READ]) else most


def reads_background(call: ToolCall) -> bool:
    """Whether its answer is the output of a command that an earlier call left running."""
    if call.is_bookkeeping:
        return any(call.arguments[name].raw is not None for name in _PROCESS_IDS)
    return call.kind == "read" and any(map(_TASK_OUTPUT.search, call.paths))


def of_command(line: str) -> Provenance:
    if any(map(_speaks_of_a_secret, _SELECTED.findall(line[: 20 * _LONGEST_READ]))):
        return Provenance.PARTLY_STORE
    parsed = shell.parse(line)
    found = list(_of_statements(parsed.statements, line))
    # Not every command of a broken line is seen, nor one inside a here-document.
    if (not parsed.is_whole or ("<<" in line and "$(cat " in line)) and _names_a_store(line):
        found.append(Provenance.PARTLY_STORE)
    most = max(found, default=Provenance.UNKNOWN)
    if most >= Provenance.STORE and min(found) < Provenance.STORE:
        return Provenance.PARTLY_STORE
    return most


def _of_statements(statements: Iterable[shell.Statement], line: str) -> Iterator[Provenance]:
    for statement in statements:
        for commands in (pipeline.commands for pipeline in statement.pipelines):
            if any(each.writes_file and each.operator[0] != "2" for each in commands[-1].redirects):
                continue
            spelt = list(map(_spelt, commands))
            if any(map(_KEEPS_NAMES_ONLY.match, spelt)):
                yield Provenance.UNKNOWN
                continue
            found = [kind for command in commands for kind in _of_one(command, line)]
            if len(commands) > 1:  # A filter adds nothing of its own to what it is fed.
                found = [kind for kind in found if kind is not Provenance.UNKNOWN] or found
                found = [max(found)] if Provenance.STORE in found else found
            picks_one = Provenance.STORE in found and any(map(_PICKS_ONE.match, spelt))
            yield from [Provenance.SECRET] if picks_one else found


def _of_one(command: shell.Command, line: str) -> Iterator[Provenance]:
    program, spelt = command.program, _spelt(command)
    fed = [of_file(each.target.text) for each in command.redirects if each.operator == "<"]
    getter = _GETS_BY_NAME.fullmatch(spelt) or (
        program in ("jq", "yq") and _GETS_BY_NAME.match(spelt)
    )
    if command.body or command.script:
        yield from _of_statements(command.body + command.script, line)
        yield from fed
    elif _GIVES_SECRET.match(spelt) or (getter and is_secret_name(getter[1].rpartition(".")[2])):
        yield Provenance.SECRET
    elif _GIVES_STORE.match(spelt):
        yield Provenance.STORE
    elif program == "printenv":
        yield Provenance.SECRET if any(map(claim, command.arguments)) else Provenance.STORE
    elif program in ("echo", "printf"):
        yield from _of_statements(command.substitutions, line)
        if any(map(is_secret_name, _VARIABLE.findall(spelt))):
            is_alone = re.fullmatch(r"\w+ (?:-n |%s\S* )?\$\S+", spelt)
            yield Provenance.SECRET if is_alone else Provenance.PARTLY_STORE
        elif not command.substitutions:
            yield Provenance.UNKNOWN
    elif _RUNS_CODE.fullmatch(program) and (code := _inline_code(command)):
        yield _of_code(code)
    elif files := [*fed * bool(_PRINTS_FILES.fullmatch(program)), *_of_files(command, line)]:
        yield from files
    elif not _SILENT.fullmatch(program):
        is_asked = _speaks_of_a_secret(spelt) and not re.fullmatch(
            "[ef]?grep|rg|ag|pwd|ls", program
        )
        yield Provenance.ASKED_FOR if is_asked else Provenance.UNKNOWN


def _of_files(command: shell.Command, line: str) -> Iterator[Provenance]:
    program, words = command.program, list(command.call.words[1:])
    if program == "git":  # A diff names each file itself.
        paths = (word.text.partition(":")[2] for word in words if ":" in word.text)
        yield from map(of_file, paths) if "show" in command.arguments else ()
        return
    is_listed = program == "find" and any(map(_PRINTS_FILES.fullmatch, command.arguments))
    if not (is_listed or _PRINTS_FILES.fullmatch(program) or _TAKES_PATTERN.fullmatch(program)):
        return
    files = list(_operands(program, words))
    is_listed |= any(each.program == "xargs" for each in command.calls)
    if is_listed or any(word.known == shell.UNKNOWN for word in files):
        # Which files it reads is said elsewhere on the line, as in `for f in .env*; do cat $f`.
        yield Provenance.PARTLY_STORE if _names_a_store(line) else Provenance.UNKNOWN
        return
    for word in files:
        named = re.split("[{,}]", word.text)
        yield max(of_file(path, may_be_folder=bool(_SEARCHES.fullmatch(program))) for path in named)


def _operands(program: str, words: list[shell.Word]) -> Iterator[shell.Word]:
    """What is searched for is no file, even if it is `process.env` or `token`."""
    awaits_pattern = bool(_TAKES_PATTERN.fullmatch(program))
    takes_values = _SEARCHES.fullmatch(program) or program == "sed"
    rest = iter(words)
    for word in rest:
        if takes_values and _TAKES_VALUE.fullmatch(word.text):
            awaits_pattern &= word.text not in ("-e", "-f", "--regexp")
            next(rest, None)
        elif not (word.text.startswith("-") or word.text.isdigit()):
            if not awaits_pattern:
                yield word
            awaits_pattern = False


def _inline_code(command: shell.Command) -> str:
    given = (each.document for each in command.redirects if each.document)
    is_inline = set(command.arguments[:2]) & {"-c", "-e", "-p", "-r", "eval"}
    return (command.arguments[-1] if is_inline else next(given, ""))[: 4 * _LONGEST_READ]


def _of_code(code: str) -> Provenance:
    is_secret = _GENERATES.search(code) or any(map(is_secret_name, _VARIABLE.findall(code)))
    if is_secret and len(code) < 100:
        return Provenance.SECRET
    if _WHOLE_ENVIRONMENT.search(code) or _names_a_store(code.replace("process.env", "")):
        return Provenance.PARTLY_STORE
    return Provenance.ASKED_FOR if is_secret or _speaks_of_a_secret(code) else Provenance.UNKNOWN


def _names_a_store(text: str) -> bool:
    paths = _PATH.findall(text[:_LONGEST_READ])
    return any(of_file(path, may_be_folder=True) is Provenance.STORE for path in paths)


def _spelt(command: shell.Command) -> str:
    return " ".join([command.program, *command.arguments])[:_LONGEST_READ]


def _speaks_of_a_secret(text: str) -> bool:
    return any(claim(name) and "session" not in name.lower() for name in _NAME.findall(text))
