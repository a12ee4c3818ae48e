"""`gapreel tui`: the library, reviews, tapes and skills in a terminal."""
