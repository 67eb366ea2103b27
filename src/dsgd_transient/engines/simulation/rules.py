"""Cut a traced rule in two at its mixes: what an agent sends, and what it does with the mix it receives."""

from dsgd_transient.algorithms.rule import Rule
from dsgd_transient.algorithms.symbols import Symbol, ancestors

TEMPLATE = """
def send(outbox, kept, x, memory, gradient, step):
    dim = len(x)
    for c in range(dim):
        {send}

def receive(x, memory, inbox, kept):
    dim = len(x)
    for c in range(dim):
        {receive}
"""


def split(rule: Rule) -> tuple[str, int]:
    """Return the source of `send` and `receive`, and how many numbers a coordinate keeps between them."""
    symbols, mixes = rule.symbols, rule.exchanges
    late = dict.fromkeys(s for s in symbols if any(source.function == "mix" for source in ancestors([s])))
    needed = [*rule.outputs, *(value for symbol in late if symbol.function != "mix" for value in symbol.arguments)]
    kept = list(dict.fromkeys(value for value in needed if isinstance(value, Symbol) and value not in late))

    names = {symbol: f"value{number}" for number, symbol in enumerate(symbols)}
    state = ["x[c]", *slots("memory", len(rule.state) - 1)]
    # As lanes, the step takes the same functions as every other value.
    inputs = dict(zip(rule.state, state, strict=True)) | {rule.gradient: "gradient[c]", rule.step: "as_lanes(step)"}

    def text(value: Symbol | float) -> str:
        return names[value] if isinstance(value, Symbol) else repr(value)

    def assign(symbol: Symbol, sources: dict[Symbol, str]) -> str:
        call = f"np.{symbol.function}({', '.join(map(text, symbol.arguments))})"
        return f"{names[symbol]} = {sources.get(symbol, call)}"

    send = [assign(symbol, inputs) for symbol in symbols if symbol not in late]
    stores = slots("outbox", len(mixes)) + slots("kept", len(kept))
    values = [*(mix.arguments[0] for mix in mixes), *kept]
    send += [f"{slot} = {text(value)}" for slot, value in zip(stores, values, strict=True)]

    received = dict(zip([*mixes, *kept], slots("inbox", len(mixes)) + slots("kept", len(kept)), strict=True))
    receive = [assign(symbol, received) for symbol in [*kept, *late]]
    receive += [f"{slot} = {text(value)}" for slot, value in zip(state, rule.outputs, strict=True)]
    line = "\n        "
    return TEMPLATE.format(send=line.join(send), receive=line.join(receive)), len(kept)


def slots(vector: str, count: int) -> list[str]:
    return [f"{vector}[{index} * dim + c]" for index in range(count)]
