"""OTLP/JSON, flattened for assertions."""


def attributes(holder):
    found = {}
    for each in holder.get("attributes", ()):
        [(kind, value)] = each["value"].items()
        found[each["key"]] = int(value) if kind == "intValue" else value
    return found


def all_spans(document):
    return [
        span | {"attributes": attributes(span), "events": span.get("events", [])}
        for resource in document["resourceSpans"]
        for scope in resource["scopeSpans"]
        for span in scope["spans"]
    ]


def named(document):
    return {span["name"]: span for span in all_spans(document)}
