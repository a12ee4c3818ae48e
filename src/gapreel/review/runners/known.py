"""Every runner. The first whose command fits a call is the one that is called."""

from gapreel.review.runners import javascript, python

RUNNERS = (*python.RUNNERS, *javascript.RUNNERS)
