"""`gapreel completion`: the script that has a shell ask `completing.py` at each Tab.

What is offered includes recordings' labels, which an agent wrote, so the scripts never have the
shell evaluate or split it. They only read it as lines of text.
"""

from __future__ import annotations

from typing import Annotated, Literal

from gapreel.cli.door import Door, verb
from gapreel.cli.options import Argument

_BASH = r"""_gapreel() {
    local value note
    COMPREPLY=()
    while IFS=$'\t' read -r value note; do
        if [[ $value == :files ]]; then
            compopt -o default
        elif [[ $COMP_TYPE == 63 && $note ]]; then
            # A second Tab only lists, so the note is never put on the command line.
            printf -v value '%-*s' "$((${COLUMNS:-80} / 2))" "$value  $note"
            COMPREPLY+=("${value:0:${COLUMNS:-80}-2}")
        else
            printf -v value %q "$value"
            COMPREPLY+=("$value")
        fi
    done < <(command gapreel __complete bash "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -F _gapreel gapreel"""

_ZSH = r"""#compdef gapreel
_gapreel() {
    local value note
    local -a offers
    while IFS=$'\t' read -r value note; do
        if [[ $value == :files ]]; then
            compset -P '--*='
            _files
            return
        fi
        offers+=("${${value//\\/\\\\}//:/\\:}${note:+:${note//\\/\\\\}}")
    done < <(command gapreel __complete zsh "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)
    _describe -V gapreel offers
}
if [[ $funcstack[1] == _gapreel ]]; then _gapreel; else compdef _gapreel gapreel; fi"""

_FISH = r"""function __gapreel
    set -l offers (command gapreel __complete fish (commandline -cp | string collect) 2>/dev/null)
    if test "$offers[1]" = :files
        __fish_complete_path (commandline -ct | string replace -r -- '^--[^=]*=' '')
    else
        string join \n -- $offers
    end
end
complete -c gapreel -f -k -a '(__gapreel)'"""


@verb("completion")
def completion(
    door: Door,
    shell: Annotated[Literal["bash", "zsh", "fish"], Argument(help="bash, zsh or fish.")],
) -> None:
    """Print the script that makes Tab complete verbs, options and ids."""
    script = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}[shell]
    door.answer({"script": script}, lambda _: print(script))
