"""A table with every kind of column that can be exported, and effects that need curves and pairs."""

import csv
import datetime
import math
import random


def mixed_table(rows, seed, is_new=False):
    """A new table also has unseen levels and words, values beyond the training data's, and gaps in every column."""
    chance, start = random.Random(seed), datetime.datetime(2021, 1, 1)
    reach = 3 if is_new else 1
    columns = {}
    for _ in range(rows):
        age, load = chance.uniform(-3, 3) * reach, chance.gauss(0, reach)
        day = start + datetime.timedelta(seconds=chance.randrange(-(10**10) if is_new and age > 6 else 0, 10**8))
        city = chance.choice(["Paris", "Zürich", "New York", "AA", "Aa"] + ["Oslo", "aa", "PARIS", "ZÜRICH"] * is_new)
        grade, dose = chance.randrange(3 + is_new), round(chance.random(), 3)
        effect = 2 * math.sin(2 * age) + 2 * load * (city == "Paris") + age * load + grade * (day.weekday() > 4) * 2
        effect += math.cos(day.month) + (day.hour > 12) + dose + chance.gauss(0, 0.3)
        row = {
            "age": age,
            "load": load,
            "day": day,
            "city": city,
            "grade": grade,
            "paid": chance.random() < 0.5,
            "dose": chance.choice([str(dose)] * 12 + ["ND", "<0.5"] + ["nd", "NA", "odd"] * is_new),
        }
        row = {name: None if chance.random() < 0.07 and (is_new or name != "load") else row[name] for name in row}
        row |= {"years": 0.0 if is_new and chance.random() < 0.1 else chance.uniform(0.1, 2), "y": effect}
        for name, cell in row.items():
            columns.setdefault(name, []).append(cell)
    return columns


def with_target(columns, target):
    return columns | {"y": [target(effect) for effect in columns["y"]]}


def two_classes(effect):
    return "yes" if effect > 1 else "no"


def four_classes(effect):
    return ["low", "it's mid", 'a "b"', "top\\"][min(max(int(effect // 1.5) + 1, 0), 3)]


def write_columns(columns, name):
    with open(name, "w", newline="", encoding="utf-8") as file:  # noqa: PTH123
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return name
