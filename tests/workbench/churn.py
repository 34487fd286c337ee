"""A small rule file for the example table."""

from tests.conftest import ROOT

TABLE = ROOT / "examples" / "churn.csv"
HEAD = """format 1

input tenure: number
input contract: category {"Month-to-month", "One year", "Two year"}
input monthly_charges: number
input support_calls: number
input satisfaction: number
input vip: boolean
target churn: category {"no", "yes"}

let lifetime_value = tenure * monthly_charges

"""
CHURN = f"""{HEAD}# Agreed with sales.
keep rule key_accounts:
  if vip
  or lifetime_value >= 5000
  then "no"

rule r1:
  if contract = "Month-to-month"
  and tenure <= 12
  and monthly_charges > 70
  then "yes"

rule r2:
  if support_calls >= 4
  and satisfaction <= 2
  then "yes"

default "no"
"""


def pigeonholes(n_holes, with_last=True):
    """The last rule is dead, since n + 1 pigeons cannot have n holes to themselves. Every proof of that is long."""
    pigeons, holes = range(n_holes + 1), range(n_holes)
    clashes = [f"(p{a} = {h} and p{b} = {h})" for a in pigeons for b in range(a) for h in holes]
    seated = " and ".join(f"p{a} in {{{', '.join(map(str, holes))}}}" for a in pigeons)
    lines = ["format 1", *(f"input p{a}: number" for a in pigeons), "target t: number"]
    lines += [f"rule clash: if {' or '.join(clashes)} then 1", *[f"rule seated: if {seated} then 2"] * with_last]
    return "\n".join([*lines, "default 0"])
