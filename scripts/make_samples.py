#!/usr/bin/env python3
"""Write the synthetic samples in data/. The same seed gives the same bytes."""

import csv
import math
import random
from collections.abc import Callable
from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "data"
TRAIN_ROWS, TEST_ROWS = 800, 400

PRAISE = ["great service", "fast and reliable", "happy with the price", "support was helpful", "never a problem"]
COMPLAINTS = ["too expensive", "slow in the evening", "support was not helpful", "billed twice", "not reliable"]
QUESTIONS = ["asked about the bill", "moved house", "changed the password", "ordered a router", "called support"]

Row = dict[int, float]


def sparse_row(generator: random.Random, features: int) -> Row:
    """About ten features, the low ids far more often than the high ones, as words are."""
    ids = {int((features + 1) ** generator.random()) for _ in range(12)}
    return {feature: round(generator.uniform(0.2, 2), 2) for feature in sorted(ids)}


def true_weights(generator: random.Random, features: int) -> list[float]:
    return [generator.gauss(0, 1.5) if generator.random() < 0.4 else 0 for _ in range(features + 1)]


def margin(row: Row, weights: list[float]) -> float:
    return sum(weights[feature] * value for feature, value in row.items())


def write(name: str, generator: random.Random, features: int, label_of: Callable[[Row], str]) -> None:
    for part, count in (("train", TRAIN_ROWS), ("test", TEST_ROWS)):
        rows = [sparse_row(generator, features) for _ in range(count)]
        lines = [label_of(row) + "".join(f" {j}:{value:g}" for j, value in row.items()) + "\n" for row in rows]
        (DATA / f"{name}.{part}.svm").write_text("".join(lines))


def customer(generator: random.Random, number: int) -> list[object]:
    """Customers leave more often if they are new, pay a lot, have the basic plan or complain."""
    plan = generator.choice(["basic", "basic", "plus", "family"])
    months, mood = generator.randrange(1, 73), generator.gauss(0, 1)
    bill = {"basic": 20, "plus": 35, "family": 55}[plan] + generator.uniform(0, 30)
    remarks = generator.sample(PRAISE if mood > 0.5 else COMPLAINTS if mood < -0.5 else QUESTIONS, 2)
    comment = ", ".join(remarks[: generator.choice([0, 1, 1, 2])]).capitalize()
    risk = -1.5 - 0.04 * months + 0.03 * bill + (plan == "basic") - 1.3 * mood
    age = generator.randrange(18, 80) if generator.random() < 0.93 else ""
    city = generator.choice(["Paris", "Lyon", "Zürich", "Milan", "Porto"])
    has_left = generator.random() < 1 / (1 + math.exp(-risk))
    return [f"C{number:04}", age, city, plan, months, f"{bill:.2f}", comment, "yes" if has_left else "no"]


def write_customers(generator: random.Random) -> None:
    header = ["id", "age", "city", "plan", "months", "bill", "comment", "churned"]
    rows = [customer(generator, number + 1) for number in range(TRAIN_ROWS + TEST_ROWS // 2)]
    for name, part in (("customers", rows[:TRAIN_ROWS]), ("new", rows[TRAIN_ROWS:])):
        with (DATA / f"{name}.csv").open("w", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows([header, *part])


def main() -> None:
    generator = random.Random(7)

    binary = true_weights(generator, 150)
    write(
        "binary",
        generator,
        150,
        lambda row: "+1" if generator.random() < 1 / (1 + math.exp(-margin(row, binary))) else "-1",
    )

    topics = {topic: true_weights(generator, 60) for topic in ("art", "food", "science", "sport")}

    def topic_of(row: Row) -> str:
        return generator.choices(list(topics), [math.exp(margin(row, weights)) for weights in topics.values()])[0]

    write("multiclass", generator, 60, topic_of)

    linear = true_weights(generator, 150)
    write("regression", generator, 150, lambda row: f"{3 + margin(row, linear) + generator.gauss(0, 0.7):.3f}")
    write_customers(generator)


if __name__ == "__main__":
    main()
