from gapreel.harnesses.base.events import StepEnded
from gapreel.harnesses.base.hooks import HookDialect


class ToyHooks(HookDialect):
    gives_call_ids = False
    event_names = (("BeforeTool", "PreToolUse"), ("AfterTool", "PostToolUse"))

    def result(self, response):
        code = response["exit"].integer
        return StepEnded("", "failed" if code else "ok", response["out"].text, code)
