"""Writes churn.csv, a synthetic table of 4,000 subscribers. No row describes a real person or company.

usage: python examples/make_churn.py
"""

import csv
import random
from pathlib import Path

ROWS = 4000
CONTRACTS = {"Month-to-month": 0.55, "One year": 0.25, "Two year": 0.2}
PAYMENTS = {"Card": 0.45, "Direct debit": 0.35, "Invoice": 0.2}


def subscriber(rng: random.Random) -> dict[str, object]:
    def pick(shares: dict[str, float]) -> str:
        return rng.choices(list(shares), list(shares.values()))[0]

    contract, payment = pick(CONTRACTS), pick(PAYMENTS)
    tenure = 1 + int(72 * rng.random() ** (2 if contract == "Month-to-month" else 1))
    charges = round(20 + 100 * rng.random(), 2)
    calls = int(8 * rng.random() ** 3)
    satisfaction = 1 + int(5 * rng.random() ** 0.7)
    if contract == "Month-to-month" and tenure <= 12 and charges > 70:
        risk = 0.88
    elif calls >= 4 and satisfaction <= 2:
        risk = 0.9
    elif contract == "Month-to-month" and payment == "Invoice" and calls >= 2:
        risk = 0.8
    else:
        risk = 0.09 if contract == "Month-to-month" else 0.03
    return {
        "tenure": tenure,
        "contract": contract,
        "monthly_charges": charges,
        "payment": payment,
        "support_calls": calls,
        "satisfaction": satisfaction if rng.random() < 0.9 else "",  # not everyone answers the survey
        "vip": "true" if rng.random() < 0.04 else "false",
        "churn": "yes" if rng.random() < risk else "no",
    }


def write(path: Path) -> None:
    rng = random.Random(7)
    rows = [subscriber(rng) for _ in range(ROWS)]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    write(Path(__file__).with_name("churn.csv"))
