from gapreel.harnesses.base.stream import Stream


class ToyStream(Stream):
    clues = (b'"toy"',)

    def claims(self, line):
        return bool(line["toy"])

    def read(self, line):
        yield from self.name_session(line["toy"].text)
        yield from self.steps.begin(line["id"].text, line["tool"].text, line["input"])
        if (code := line["exit"].integer) is not None:
            status = "failed" if code else "ok"
            yield from self.steps.end(line["id"].text, status, line["out"].text, code)
