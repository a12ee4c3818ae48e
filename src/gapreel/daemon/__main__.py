"""`python -m gapreel.daemon`: serve the data folder until told to stop."""

import json
import sys

from gapreel.daemon.life import serve
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home

try:
    serve(Home(), detached="--detached" in sys.argv)
except (GapreelError, OSError) as failure:
    error = GapreelError.from_exception(failure)
    if "--json" in sys.argv:
        print(json.dumps(error.envelope()))
    else:
        print(f"gapreel: {error}", file=sys.stderr)
    sys.exit(error.kind.exit_code)
