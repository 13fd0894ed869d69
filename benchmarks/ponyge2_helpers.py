"""The protected functions that PonyGE2's synthesis grammars call, for the copies of those that come without a frame."""

SMALLEST_DIVISOR = 1e-5


def div(a, b):
    return a / b if b > SMALLEST_DIVISOR else a


def divInt(a, b):
    return a // b if b > SMALLEST_DIVISOR else a


def mod(a, b):
    return a % b if b > SMALLEST_DIVISOR else a


def getIndexIntList(items, at):
    return items[at % len(items)] if items else 0


def setListIndexTo(items, at, item):
    if items:
        items[at % len(items)] = item


def deleteListItem(items, at):
    if items:
        del items[at % len(items)]


def getCharFromString(text, at):
    return text[at % len(text)] if text else ""


def saveChr(code):
    return chr(code % 128)


def saveOrd(text):
    return ord(text[0]) if text else 32


def saveRange(start, end):
    return range(start, min(end, start + 10_000))
