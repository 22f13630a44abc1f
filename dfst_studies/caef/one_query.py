"""The baselines that answer a sum in a single query."""

from itertools import zip_longest

from dfst_studies.caef.driver import Query

ONE_QUERY = ("direct", "scratchpad", "reversed")


def one_query(style: str, a: int, b: int) -> Query:
    """`85+7=` gets `92`, or `5+7+0=12;8+0+1=09;=92`, or `29`."""
    reply = str(a + b)[:: -1 if style == "reversed" else 1]
    if style == "scratchpad":
        working, carry = "", 0
        for x, y in zip_longest(str(a)[::-1], str(b)[::-1], fillvalue="0"):
            total = int(x) + int(y) + carry
            working, carry = f"{working}{x}+{y}+{carry}={total:02};", total // 10
        reply = f"{working}={reply}"
    return Query(style, f"{a}+{b}=", reply)
