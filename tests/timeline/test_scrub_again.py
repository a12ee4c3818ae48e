"""A scrubber remembers the texts in which its rules found nothing."""

from gapreel.timeline.scrub import REDACTED, Provenance, Scrubber


def test_a_text_that_was_harmless_is_hidden_once_more_is_known_of_it():
    scrubber, text = Scrubber(), "quince meadow"
    assert scrubber.text(text) == scrubber.text(text) == text
    assert scrubber.text(text, Provenance.SECRET) != text

    begun = "use ghp_a1"
    assert (scrubber.spans(begun), scrubber.spans(begun, unfinished=True)) == ([], [(4, 10)])

    assert scrubber.text("the walnut grove") == "the walnut grove"
    scrubber.add("walnut")
    assert scrubber.text("the walnut grove") == f"the {REDACTED} grove"
