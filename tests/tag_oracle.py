"""Tree-adjoining grammars by the book: slow, recursive and obvious.

A tree is (production, children). A foot is (None, rule). A derivation tree is (elementary tree, {address: child}).
"""

from functools import cache
from itertools import product

from sgec.grammar.model import references


def rule_of(grammar, tree):
    if tree[0] is None:
        return tree[1]
    return max((first, name) for name, first in grammar.first_production.items() if first <= tree[0])[1]


def nodes(tree, address=()):
    """Each node with its address, in preorder."""
    yield address, tree
    for at, child in enumerate(tree[1] if tree[0] is not None else ()):
        yield from nodes(child, (*address, at))


def steps_of(tree):
    return [node[0] for _, node in nodes(tree) if node[0] is not None]


def parse_trees(grammar, bound):
    """Every parse tree with at most `bound` nodes."""

    @cache
    def forests(names, size):
        if not names:
            return [()] * (size == 0)
        return [
            ((production, children), *rest)
            for own in range(1, size + 1)
            for production, symbols in enumerate(grammar.by_name[names[0]].productions, first[names[0]])
            for rest in forests(names[1:], size - own)
            for children in forests(tuple(references(symbols)), own - 1)
        ]

    first = grammar.first_production
    return {forest[0] for size in range(1, bound + 1) for forest in forests((grammar.start,), size)}


def spelled_out(tree_grammar, number, bound=10**9):
    """The trees of one of the compiler's states, with their lexemes, up to `bound` nodes."""
    state = tree_grammar.states[number]
    if not state.choices:
        return [(None, state.rule)]
    trees = [
        (production, children)
        for choice in state.choices
        if choice.steps <= bound
        for children in product(*(spelled_out(tree_grammar, child, bound - 1) for child in choice.below))
        for production in choice.productions
    ]
    return [tree for tree in trees if len(steps_of(tree)) <= bound]


def replaced(tree, address, new):
    if not address:
        return new
    children = list(tree[1])
    children[address[0]] = replaced(children[address[0]], address[1:], new)
    return tree[0], tuple(children)


def hang(auxiliary, subtree):
    [foot] = [address for address, node in nodes(auxiliary) if node[0] is None]
    return replaced(auxiliary, foot, subtree)


def derived_trees(grammar, initial, auxiliary, bound):
    """Every tree that adjunction makes, with at most `bound` nodes."""
    sized = {rule: [(len(steps_of(tree)), tree) for tree in trees] for rule, trees in auxiliary.items()}
    found = {tree for tree in initial if len(steps_of(tree)) <= bound}
    pending = list(found)
    for tree in pending:
        room = bound - len(steps_of(tree))
        for address, node in nodes(tree):
            for size, beta in sized.get(rule_of(grammar, node), ()):
                if size <= room and (grown := replaced(tree, address, hang(beta, node))) not in found:
                    found.add(grown)
                    pending.append(grown)
    return found


def is_flat(grammar, tree, above=()):
    rule = rule_of(grammar, tree)
    return rule not in above and (tree[0] is None or all(is_flat(grammar, c, (*above, rule)) for c in tree[1]))


def read_genome(grammar, words):
    """The derivation tree that a TAG3P genome spells."""
    words = iter(int(word) for word in words if word >= 0)
    productions, rules = len(grammar.productions), len(grammar.rules)

    def read(owners):
        """Read the node at the address of the last of `owners`, which are (adjunctions, address, place for a tree)."""
        word, (adjoined, address, hung) = next(words), owners[-1]
        if word < productions:
            below = range(len(references(grammar.productions[word])))
            return word, tuple(read([*owners[:-1], (adjoined, (*address, at), hung)]) for at in below)
        if word >= productions + rules:
            hung.append(read(owners[:-1]))
            return None, grammar.rules[word - productions - rules].name
        assert address not in adjoined
        own, place = {}, []
        adjoined[address] = None
        adjoined[address] = read([*owners, (own, (), place)]), own
        [node] = place
        return node

    adjoined = {}
    tree = read([(adjoined, (), None)])
    assert next(words, None) is None
    return tree, adjoined


def check_derivation(grammar, derivation, foot_adjunction=True, site=None):
    """Fail unless each node is an elementary tree that may adjoin where it does."""
    tree, adjoined = derivation
    feet = [node[1] for _, node in nodes(tree) if node[0] is None]
    if site is None:
        assert not feet and rule_of(grammar, tree) == grammar.start and is_flat(grammar, tree)
    else:
        assert feet == [site] and rule_of(grammar, tree) == site and all(is_flat(grammar, c) for c in tree[1])
    for address, child in adjoined.items():
        node = dict(nodes(tree))[address]
        assert foot_adjunction or node[0] is not None
        check_derivation(grammar, child, foot_adjunction, rule_of(grammar, node))


def derive(derivation, below=None):
    """The derived tree."""
    tree, adjoined = derivation

    def build(node, address):
        built = below
        if node[0] is not None:
            built = node[0], tuple(build(child, (*address, at)) for at, child in enumerate(node[1]))
        return derive(adjoined[address], built) if address in adjoined else built

    return build(tree, ())


def subtrees(derivation, path=()):
    """Each node's subtree with its path of addresses, the root first."""
    yield path, derivation
    for address, child in sorted(derivation[1].items()):
        yield from subtrees(child, (*path, address))


def size_of(derivation):
    return sum(1 for _ in subtrees(derivation))


def without(derivation, path):
    tree, adjoined = derivation
    rest = {address: child for address, child in adjoined.items() if address != path[0]}
    return tree, rest | ({path[0]: without(adjoined[path[0]], path[1:])} if path[1:] else {})
