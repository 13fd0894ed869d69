"""SGE's mappings and the ant, written the slow and obvious way."""

from derivation_oracle import layout

from sgec.grammar.model import Ref


def map_lists(grammar, genotype):
    """Map a list for each rule of a grammar. Return the text, and how many integers of each list were used."""
    lists = {rule.name: values for rule, values in zip(grammar.rules, genotype, strict=True)}
    used = dict.fromkeys(lists, 0)

    def expand(name):
        choice = lists[name][used[name]]
        used[name] += 1
        for symbol in grammar.by_name[name].productions[choice]:
            yield from expand(symbol.name) if isinstance(symbol, Ref) else [symbol]

    return layout(list(expand(grammar.start))), used


def most_uses(grammar, target, name=None):
    """The most times that a rule can be expanded, by walking every branch."""
    name = name or grammar.start
    below = (
        sum(most_uses(grammar, target, symbol.name) for symbol in production if isinstance(symbol, Ref))
        for production in grammar.by_name[name].productions
    )
    return (name == target) + max(below)


class Exhausted(Exception):
    pass


def run_ant(program, food, start=(0, 0), steps=650):
    """Execute the printed program as Python, and return the pellets that are left."""
    pellets = {(row, column) for row, line in enumerate(food) for column, cell in enumerate(line) if cell}
    place, heading, left = start, 1 + 0j, steps

    def ahead():
        return (place[0] - int(heading.imag)) % len(food), (place[1] + int(heading.real)) % len(food[0])

    def act(turn):
        nonlocal place, heading, left
        if not left:
            raise Exhausted
        left -= 1
        heading *= turn
        if turn == 1:
            place = ahead()
            pellets.discard(place)

    class ant:
        turn_left, turn_right, move_forward = (lambda: act(1j)), (lambda: act(-1j)), (lambda: act(1))

        def sense_food():
            return ahead() in pellets

    names = {"ant": ant, "left": ant.turn_left, "right": ant.turn_right, "move": ant.move_forward}
    names["food_ahead"] = ant.sense_food
    code = compile(program, "<ant>", "exec")
    try:
        before = None
        while left != before:
            before = left
            exec(code, names)
    except Exhausted:
        pass
    return pellets
