"""A slow and obvious matcher of tree queries, node by node, and random trees and queries for it.

Its rules were found by comparing it with CorpusSearch 2.003 on such random input.
"""

import re
from dataclasses import dataclass, field
from functools import cache

from workbench.query.trees.conditions import And, Call, Function, Not, Or

F = Function


@dataclass(eq=False)
class Node:
    """A phrase, a tag or a word. `number` counts in the order of the file, from 0."""

    label: str
    number: int
    parent: "Node | None"
    children: list = field(default_factory=list)

    def below(self):
        return [node for child in self.children for node in (child, *child.below())]

    def above(self):
        return [self.parent, *self.parent.above()] if self.parent else []

    def sisters(self):
        return [node for node in self.parent.children if node is not self] if self.parent else []

    def branching(self):
        return [node for node in self.above() if len(node.children) > 1][:1]

    @property
    def is_tag(self):
        return len(self.children) == 1 and not self.children[0].children


def read_trees(text):
    """Each tree as the list of its nodes. The first is the bracket without a label."""
    trees, current = [], None
    for opening, label, closing, word in re.findall(r"(\()([^\s()]*)|(\))|([^\s()]+)", text):
        if closing:
            current = current.parent
            continue
        if current is None:
            trees.append([])
        node = Node(label or word, len(trees[-1]), current)
        trees[-1].append(node)
        if current:
            current.children.append(node)
        if opening:
            current = node
    return trees


@cache
def fits(labels, text):
    def piece(found):
        if found[1]:
            return re.escape(found[1])
        if found[2]:
            return f"[{re.escape(found[2])}]"
        return {"*": ".*", ".": ".", "|": "|"}.get(found[0], re.escape(found[0]))

    return bool(text and re.fullmatch(re.sub(r"\\(.)|\[([^\]]+)\]|.", piece, labels), text))


def index_of(node):
    last = re.split("[-=]", node.label)[-1]
    return last if last.isdecimal() else None


class Matcher:
    """A match is (boundary node, {argument: node}). The boundary may be the whole tree, `top`."""

    def __init__(self, query, nodes):
        self.query, self.nodes, self.top = query, nodes, nodes[0]
        phrases = [
            node
            for node in self.top.children
            if node.children and not node.is_tag and node.label != "METADATA"
        ]
        self.root = (phrases or self.top.children)[0]
        self.boundaries = [node for node in nodes if self.has_label(node, query.boundary)]

    def has_label(self, node, labels):
        special = {"$ROOT": self.root, "$METAROOT": self.top}
        return fits(labels, node.label) or any(special.get(n) is node for n in labels.split("|"))

    def listed(self, node, labels):
        return fits(labels, node.label) or (node.is_tag and fits(labels, node.children[0].label))

    def visible(self, nodes):
        return [node for node in nodes if not self.listed(node, self.query.ignored_nodes)]

    def matching(self, nodes, argument):
        return [node for node in self.visible(nodes) if self.has_label(node, argument.labels)]

    def fitting(self, nodes, argument):
        """Here a ! means any other label."""
        wanted = self.matching(nodes, argument)
        return [node for node in self.visible(nodes) if (node in wanted) != argument.negated]

    def boundary_of(self, *nodes):
        for node in (nodes[0], *nodes[0].above()):
            if node in self.boundaries and all(node in (n, *n.above()) for n in nodes):
                return node
        return None

    def following(self, node):
        return [n for n in self.nodes[node.number + 1 :] if node not in n.above()]

    def next_to(self, node):
        for each in (node, *node.above()):
            later = self.visible([n for n in each.sisters() if n.number > each.number])
            if later:
                found = later[:1]
                while children := self.visible(found[-1].children):
                    found.append(children[0])
                return found
        return []

    def related(self, call, x):
        children = self.visible(x.children)
        match call.function:
            case F.PARENT:
                return children
            case F.FIRST:
                return children[:1]
            case F.LAST:
                return children[-1:]
            case F.ONLY:
                return children if len(children) == 1 else []
            case F.NUMBER:
                return children[call.number - 1 : call.number]
            case F.DOMINATES:
                return x.below()
            case F.MOD:
                passed = self.matching(x.children, call.through)
                return [*x.children, *(y for n in passed for y in self.related(call, n))]
            case F.PRECEDES:
                return self.following(x)
            case F.NEXT:
                return self.next_to(x)
            case F.SISTER:
                return x.sisters()
            case F.C_COMMANDS:
                return [y for n in x.branching() for y in n.below() if x not in (y, *y.above())]
            case F.SAME_INDEX:
                return self.coindexed(x)
            case F.HAS_LABEL:
                return [x]

    def coindexed(self, x):
        return [y for y in self.nodes if y is not x and index_of(x) and index_of(y) == index_of(x)]

    def call(self, call):
        """Triples of the boundary, and the nodes of the first and the second argument."""
        first, second, function, top = call.first, call.second, call.function, self.top
        xs = self.matching(self.nodes, first)
        if first.negated:
            xs = [n for n in self.nodes[1:] if not self.has_label(n, first.labels)]
        if function == F.IN_ID:
            ids = [node.children[0] for node in self.nodes if node.label == "ID"]
            return [(top, None, None) for n in ids if fits(first.labels, n.label) != first.negated]
        if function == F.IS_ROOT:
            return [(top, self.root, None)] if self.root in xs else []
        if function == F.COLUMN:
            return [
                (self.boundary_of(x) or top, x, None)
                for x in xs
                for word in x.children[:1]
                for value in word.label.split(":")[call.number - 1 : call.number]
                if x.is_tag and fits(second.labels, value) != second.negated
            ]
        if function == F.EXISTS and first.negated:
            return [
                (b, [b, *b.below()][-1], None)
                for b in self.boundaries
                if not self.matching([b, *b.below()], first)
            ]
        if function in (F.EXISTS, F.TOTAL, F.WORDS):
            return [(self.boundary_of(x), x, None) for x in xs if self.has_count(call, x)]
        denies = (F.PARENT, F.DOMINATES, F.MOD, F.PRECEDES, F.NEXT, F.SISTER, F.C_COMMANDS)
        if second.negated and function in denies:
            lacking = [x for x in xs if not self.matching(self.related(call, x), second)]
            return [match for x in lacking for match in self.without_second(call, x)]
        if first.negated and function in denies and function not in (F.PARENT, F.MOD):
            reached = [y for x in self.matching(self.nodes, first) for y in self.related(call, x)]
            lacking = [y for y in self.matching(self.nodes, second) if y not in reached]
            return [match for y in lacking for match in self.without_first(call, y)]
        if function == F.SAME_INDEX and second.negated:
            pairs = [(x, y) for x in xs for y in self.coindexed(x)]
            pairs = [(x, y) for x, y in pairs if not self.has_label(y, second.labels)]
        else:
            pairs = [(x, y) for x in xs for y in self.fitting(self.related(call, x), second)]
        if function == F.C_COMMANDS:
            return [(self.boundary_of(x.parent, y.parent), x, y) for x, y in pairs]
        return [(self.boundary_of(x, y), x, y) for x, y in pairs]

    def has_count(self, call, x):
        if call.function == F.EXISTS:
            return True
        count = len(self.visible(x.children))
        if call.function == F.WORDS:
            tags = [node for node in (x, *x.below()) if node.is_tag]
            count = sum(not self.listed(tag, self.query.ignored_words) for tag in tags)
        wanted = {"=": count == call.number, "<": count < call.number, ">": count > call.number}
        return count > 0 and wanted[call.comparison]

    def without_second(self, call, x):
        """The match of `x FUNCTION !y`. Its second node is the last one that was looked at."""
        match call.function:
            case F.PARENT:
                return [(self.boundary_of(x), x, y) for y in self.visible(x.children)[-1:]]
            case F.MOD:
                return [(self.boundary_of(x), x, y) for y in [x, *self.related(call, x)][-1:]]
            case F.DOMINATES:
                return [(self.boundary_of(x), x, [x, *x.below()][-1])]
            case F.PRECEDES:
                last = self.nodes[-1]
                return [(self.boundary_of(x.parent, last), x, last)] if x.parent else []
            case F.C_COMMANDS:
                return [(self.boundary_of(x.parent), x, x)] if x.branching() else []
            case F.NEXT:
                return [(self.boundary_of(x, y), x, x) for y in self.next_to(x)[:1]]
        return [(self.boundary_of(x.parent), x, x)] if x.parent else []

    def without_first(self, call, y):
        if call.function == F.DOMINATES:
            return [(self.boundary_of(y), y, y)]
        if not y.parent:
            return []
        if call.function == F.PRECEDES:
            before = self.nodes[y.number - 1]
            return [(self.boundary_of(before.parent, y), before, y)] if before.parent else []
        if call.function == F.NEXT:
            before = [x for x in self.visible(self.nodes) if y in self.next_to(x)]
            return [(self.boundary_of(x, y), y, y) for x in before[:1]]
        return [(self.boundary_of(y.parent), y, y)]

    def matches(self, condition):
        match condition:
            case Call(F.VIA_TRACE, first, second, through):
                return [
                    (self.boundary_of(x), {through: trace, second: y, first: x})
                    for x in self.matching(self.nodes, first)
                    for trace in self.matching(x.children, through)
                    for antecedent in self.coindexed(trace)
                    for y in self.matching(antecedent.children, second)
                    if self.boundary_of(x)
                ]
            case Call(_, first, second):
                return [
                    (boundary, {name: node for name, node in ((second, y), (first, x)) if node})
                    for boundary, x, y in self.call(condition)
                    if boundary
                ]
            case Or(parts):
                return [match for part in parts for match in self.matches(part)]
            case Not(part):
                found = [boundary for boundary, _ in self.matches(part)]
                return [(boundary, {}) for boundary in self.boundaries if boundary not in found]
            case And(parts):
                left = parts[0] if len(parts) == 2 else And(parts[:-1])
                return self.both(left, parts[-1])

    def both(self, left, right):
        found, others = [], self.matches(right)
        for boundary, nodes in self.matches(left):
            for other_boundary, other_nodes in others:
                same = nodes.keys() & other_nodes.keys()
                if same and is_reflexive(right):
                    continue
                if any(nodes[argument] is not other_nodes[argument] for argument in same):
                    continue
                if any(
                    nodes[a] is other_nodes[b] for a in nodes for b in other_nodes if apart(a, b)
                ):
                    continue
                if same or boundary is other_boundary or self.top in (boundary, other_boundary):
                    shared = other_boundary if boundary is self.top else boundary
                    found.append((shared, other_nodes | nodes))
        return found

    def hits(self):
        return sorted({boundary.number for boundary, _ in self.matches(self.query.condition)})

    def codes(self, rules):
        """The value of one column for each boundary node that is a phrase."""
        found = [
            (rule.value, dict(self.matches(rule.condition)) if rule.condition else [self.top])
            for rule in rules
        ]
        return [
            next((value for value, nodes in found if node in nodes or self.top in nodes), "_")
            for node in self.boundaries
            if node.children and not node.is_tag
        ]


def is_reflexive(condition):
    is_call = isinstance(condition, Call) and condition.function != F.HAS_LABEL
    return is_call and condition.first == condition.second


def apart(one, other):
    """Such as [1]NP and [2]NP."""
    numbered = None not in (one.number, other.number) and one.number != other.number
    return numbered and (one.labels, one.negated) == (other.labels, other.negated)


def random_tree(random, name):
    def node(depth):
        kind = random.random()
        if kind < 0.1:
            return random.choice(["(, ,)", "(CODE x)", "(PUNC ,)", "(C 0)"])
        if kind < 0.2:
            return f"({random.choice(['NP', 'PP'])} *T*-{random.choice('12')})"
        if kind < 0.55 or depth > 3:
            return f"({random.choice(['N', 'V', 'VB'])} {random.choice(['a', 'b', 'ab', 'a:b'])})"
        return phrase(random.choice(["IP", "IP-1", "NP", "NP", "NP=2", "PP", "PP-1"]), depth)

    def phrase(label, depth):
        return f"({label} {' '.join(node(depth + 1) for _ in range(random.randint(1, 4)))})"

    before = "(METADATA (LETTER a:b)) " if random.random() < 0.2 else ""
    after = f" (ID {name})" if random.random() < 0.8 else ""
    return f"( {before}{phrase(random.choice(['IP', 'IP', 'NP']), 1)}{after})\n"


_PHRASES = ["IP*", "IP*", "NP*", "NP*", "NP", "PP*", "*P*", "[1]NP*", "[2]NP*", "$ROOT"]
_OTHERS = ["N", "V*", "N|V", "[1]V*", "[2]V*", "a*", "b", "\\*T*", "*", "[NV]", "C|CODE"]
_BINARY = "iDoms iDoms iDoms Doms iDomsFirst iDomsLast iDomsOnly Precedes iPrecedes hasSister"


def random_call(random):
    first = random.choice(_PHRASES if random.random() < 0.7 else _OTHERS)
    second = random.choice(_PHRASES + _OTHERS)
    if first == second and random.random() < 0.8:
        second = "*P"
    bang = random.choice(["", "", "", "!"])
    number = random.randint(1, 3)
    function = random.choice([*_BINARY.split() * 2, "cCommands", "sameIndex", "hasLabel"])
    counting = random.choice(["iDomsTotal", "domsWords"]) + random.choice(["", "<", ">"])
    others = [
        f"{bang}{first} {random.choice(['exists', 'isRoot'])}",
        f"{first} {counting} {number}",
        f"{first} iDomsNumber {number} {bang}{second}",
        f"{first} iDomsMod {random.choice(['NP*', 'PP|NP', 'IP*|N'])} {bang}{second}",
        f"{first} iDomsViaTrace \\** {second}",
        random.choice([f"{bang}*{number}* inID", f"LETTER column {number % 2 + 1} {bang}a"]),
        f"{bang}{first} {function.replace('cCommands', 'Doms')} {second}",
    ]
    usual = f"{first} {function} {bang}{second}"
    return f"({random.choice(others) if random.random() < 0.4 else usual})"


def random_condition(random, depth=0):
    kind = random.random()
    if depth == 2 or kind < (0.75 if depth else 0.15):
        return random_call(random)
    if 0.75 < kind < 0.83:
        return f"NOT {random_condition(random, depth + 1)}"
    parts = [random_condition(random, depth + 1) for _ in range(random.choice([2, 2, 3]))]
    return f"({random.choice([' AND ', ' AND ', ' AND ', ' OR ']).join(parts)})"


def random_header(random):
    boundary = random.choice(["IP*", "IP*", "NP*", "$ROOT", "IP*|NP*", "$METAROOT"])
    ignored = ["", "", "", "add_to_ignore: \\**\n", "add_to_ignore: PP\n", "ignore_nodes: null\n"]
    return f"node: {boundary}\n{random.choice(ignored)}"
