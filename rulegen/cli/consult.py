"""`rulegen consult`"""

import io
import sys

import rulegen
from rulegen.cli.arguments import Json, RulesFile
from rulegen.cli.colour import show_marked
from rulegen.cli.output import for_terminal


def command(file: RulesFile, as_json: Json = False) -> None:
    """Answer questions until the rules reach a conclusion, then read the reasons.

    Only inputs that can still change the conclusion are asked for. Type `unknown` for a missing value, `why` to see
    the rule that is being tried, and `back` to change your last answer. Answers may also be piped in, one to a line.
    """
    consultation = rulegen.load(file).consult()
    dialogue = sys.stderr if as_json else sys.stdout
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")

    def say(text: str, end: str = "\n") -> None:
        print(for_terminal(text), end=end, file=dialogue, flush=True)

    def ask(prompt: str) -> str:
        say(prompt, end="")
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):  # piped answers are echoed, so that the output reads as a dialogue
            say(line.strip())
        if not line:
            raise EOFError
        return line.removeprefix("\ufeff")

    conclusion = consultation.run(ask, say)
    say("")
    show_marked(conclusion, as_json)
