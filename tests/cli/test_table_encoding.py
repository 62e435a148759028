"""What the columns of a table become."""

import csv
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from program import CUSTOMERS, NEW_CUSTOMERS, SPARSEFIT, model_bytes, report, run, train, write
from tables import SQUARED, named_weights, predictions, table

FLAGS = ["--target", "churned", "--text", "comment", "--ignore", "id"]


def columns_of(path):
    header, *rows = csv.reader(io.StringIO(Path(path).read_text()))
    return dict(zip(header, map(np.array, zip(*rows))))


def chances(data=NEW_CUSTOMERS, *flags, **keywords):
    return np.loadtxt(run("predict", "model.json", data, "--type", "probability", *flags, **keywords).stdout.split())


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--no-standardize"], {}),
        (["--ngrams", 2], {"ngram_range": (1, 2)}),
        (["--text-weight", "count"], {"use_idf": False, "norm": None}),
        (
            ["--text-weight", "binary", "--min-count", 40],
            {"use_idf": False, "norm": None, "binary": True, "min_df": 40},
        ),
    ],
)
def test_the_model_is_that_of_a_scikit_learn_pipeline(flags, options):
    old, new = columns_of(CUSTOMERS), columns_of(NEW_CUSTOMERS)
    words = TfidfVectorizer(token_pattern=r"\w+", **options).fit(old["comment"])
    levels = OneHotEncoder().fit(np.c_[old["city"], old["plan"]])
    mean = old["age"][old["age"] != ""].astype(float).mean()

    def encode(table):
        age = np.array([float(cell or mean) for cell in table["age"]])
        numbers = np.c_[age, table["age"] == "", table["months"].astype(float), table["bill"].astype(float)]
        parts = [numbers, levels.transform(np.c_[table["city"], table["plan"]]), words.transform(table["comment"])]
        return sp.hstack(parts).toarray()

    units = np.ones(encode(old).shape[1])
    if "--no-standardize" not in flags:
        units[[0, 2, 3]] = encode(old)[:, [0, 2, 3]].std(axis=0)
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(encode(old) / units, old["churned"])
    train(CUSTOMERS, *FLAGS, *flags, "--tol", 1e-12)
    assert chances() == pytest.approx(theirs.predict_proba(encode(new) / units)[:, 1], abs=1e-6)
    weights = named_weights()
    assert [weights["age"], weights["age=missing"]] == pytest.approx((theirs.coef_[0] / units)[:2], abs=1e-5)
    assert {"city=Zürich", "comment:support"} < weights.keys()


def test_columns_are_matched_by_name_and_a_row_scores_the_same_alone():
    train(CUSTOMERS, *FLAGS, "--ngrams", 2, "--char-ngrams", "2-4", "--cross", "plan:bill")
    expected, table = chances(), columns_of(NEW_CUSTOMERS)
    names = ["comment", "bill", "months", "plan", "city", "age"]
    lines = ["\t".join(row) + "\n" for row in [[*names, "extra"], *zip(*(table[name] for name in [*names, "id"]))]]
    assert (chances(write("".join(lines))) == expected).all()
    assert chances(write(lines[0] + lines[7])) == expected[6]
    assert "'bill'" in run("predict", "model.json", write("".join(lines).replace("bill\t", "cost\t")), code=1).stderr


def test_unseen_levels_count_as_nothing_with_one_note():
    _, model = train(
        write("y,c,t\n1,a,one\n5,b,two\n2,NA,\n7,,two\n"), "--target", "y", "--text", "t", "--loss", "squared"
    )
    assert named_weights().keys() == {"c=a", "c=b", "c=", "t:one", "t:two"}
    done = run("predict", "model.json", write("c,t\nz,three\nq,four\n"))
    assert np.loadtxt(done.stdout.split()).tolist() == model["intercept"] * 2
    assert done.stderr.count("unseen") == 1
    assert all(word in done.stderr for word in ("warning", "'c'", "'t'"))


def test_words_are_lower_cased_composed_and_keep_their_marks():
    train(write("y,t\n1,ÉTÉ हिन्दी\n0,E\u0301te\u0301\n1,été!\n"), "--target", "y", "--text", "t")
    assert named_weights().keys() == {"t:été", "t:हिन्दी"}


def test_a_cross_is_a_product():
    x, slopes = np.random.default_rng(0).normal(size=(60, 2)).tolist(), {"p": 2, "q": -3}
    rows = "".join(f"{slopes[c] * a + 5 * a * b},{a},{b},{c}\n" for (a, b), c in zip(x, "pq" * 30))
    flags = ["--target", "y", "--loss", "squared", "--l2", 0, "--cross", "a:b", "--cross", "c:a"]
    train(write("y,a,b,c\n" + rows), *flags)
    weights = named_weights()
    assert [weights["a*b"], weights["c=p*a"] - weights["c=q*a"]] == pytest.approx([5, 5])


def test_derived_names_cannot_collide_and_stay_text():
    header = 'y,a,a=b,"=1+1",<script>,e\x1b[31m\n'
    rows = "".join(f"{k % 2},{'bc'[k % 3 % 2]},{k},{k % 5},{k % 7},{k % 4}\n" for k in range(40))
    done = run("cv", write(header + rows), "--target", "y", "--values", 1, "-o", "model.json", "--report", "cv.html")
    names = named_weights().keys()
    assert len(names) == 6
    assert not any(name.startswith("=") for name in names)
    assert "\x1b" not in done.stderr + run("inspect", "model.json").stdout
    assert "<script>" not in Path("cv.html").read_text()


def test_weights_offsets_and_exposure_come_from_columns():
    random = np.random.default_rng(0)
    y, x, w, o, e = random.poisson(2, 50), *random.uniform(0.5, 2, (4, 50))
    np.savetxt("t.csv", np.c_[y, x, w, o, e], delimiter=",", header="y,x,w,o,e", comments="")
    np.savetxt("offsets.txt", o + np.log(e))
    plain = write("".join(f"{a}:{c} 1:{b}\n" for a, b, c in zip(y, x, w)))
    expected, _ = train(plain, "--loss", "poisson", "--weighted", "--offsets", "offsets.txt", "--standardize")
    means = run("predict", "model.json", plain, "--weighted", "--offsets", "offsets.txt").stdout
    duties = ["--target", "y", "--weight-column", "w", "--offset-column", "o", "--exposure-column", "e"]
    assert train("t.csv", "--loss", "poisson", *duties)[0]["objective"] == pytest.approx(expected["objective"])
    assert np.loadtxt(run("predict", "model.json", "t.csv").stdout.split()) == pytest.approx(np.loadtxt(means.split()))


@pytest.mark.parametrize("flags", [[], ["--hash-bits", 6, "--ngrams", 2], ["--group-column", "city", "--holdout", 0.2]])
def test_a_binary_file_keeps_the_encoding(flags):
    train(CUSTOMERS, *FLAGS, *flags)
    expected = chances()
    table_flags, other_flags = (flags[:2], flags[2:]) if "--holdout" in flags else (flags, [])
    run("convert", CUSTOMERS, *FLAGS, *table_flags, "-o", "data.bin")
    train("data.bin", *other_flags)
    assert (chances() == expected).all()
    assert report("evaluate", "model.json", "data.bin") == report("evaluate", "model.json", CUSTOMERS)


def test_hashing_bounds_the_features():
    result, _ = train(CUSTOMERS, *FLAGS, "--char-ngrams", "2-5", "--hash-bits", 5)
    assert result["features"] == 32 + 4


def test_rules_take_names_and_a_prior_keeps_its_levels():
    write("bill -inf 0\n", "limits.txt")
    train(CUSTOMERS, *FLAGS, "--l1", 10, "--unpenalized", "plan", "--limits", "limits.txt")
    assert {name.partition("=")[0] for name in named_weights()} == {"plan"}
    train(CUSTOMERS, *FLAGS)
    before = named_weights()
    train(write(NEW_CUSTOMERS.read_text().replace("Porto", "Berlin")), "--prior", "model.json")
    after = named_weights()
    assert (after["city=Porto"], after.keys() - before.keys()) == (before["city=Porto"], {"city=Berlin"})


def test_inspect_and_the_log_say_how_each_column_was_understood():
    columns = report("inspect", CUSTOMERS, *FLAGS)["columns"]
    roles = ["ignored", "numeric", "categorical", "categorical", "numeric", "numeric", "text", "target"]
    assert [column["role"] for column in columns] == roles
    log = run("train", CUSTOMERS, *FLAGS, "-o", "model.json").stderr
    assert all(f"column '{column['name']}': {column['role']}" in log for column in columns)
    assert "plan=basic" in run("inspect", "model.json", "--top", 99).stdout


def test_predict_keeps_columns():
    train(CUSTOMERS, *FLAGS)
    output = run("predict", "model.json", NEW_CUSTOMERS, "--keep", "id,comment", "--type", "probability").stdout
    kept, table = columns_of(write(output, "out.csv")), columns_of(NEW_CUSTOMERS)
    assert list(kept) == ["id", "comment", "probability_yes"]
    assert (kept["comment"] == table["comment"]).all()
    assert (kept["probability_yes"].astype(float) == chances()).all()


def test_predict_answers_each_row_of_a_pipe():
    train(CUSTOMERS, *FLAGS)
    expected = run("predict", "model.json", NEW_CUSTOMERS).stdout.splitlines(keepends=True)
    header, *rows = NEW_CUSTOMERS.read_text().splitlines(keepends=True)
    command = [SPARSEFIT, "predict", "model.json", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        process.stdin.write(header)
        for row, answer in zip(rows[:5], expected):
            process.stdin.write(row)
            assert process.stdout.readline() == answer


def test_a_config_and_the_threads_change_nothing():
    header, _, body = CUSTOMERS.read_text().partition("\n")
    large = write(f"{header}\n{body * 40}", "large.csv")
    config = write({"data": [large], "target": "churned", "text": ["comment"], "ignore": ["id"]}, "config.json")
    expected = model_bytes(large, *FLAGS, "--threads", 1)
    assert model_bytes("--config", config, "--threads", 2) == expected
    assert json.loads(expected)["format_version"] == 2


def test_an_unseen_number_takes_no_neighbours_level():
    levels = [level for level in range(10, 100) if level % 4 == 0]
    train(table(code=levels, y=np.sqrt(levels)), *SQUARED, "--categorical", "code")
    unseen = predictions(table("new.csv", code=["other", *(level for level in range(10, 100) if level % 4)]))
    assert (unseen == unseen[0]).all()


def test_columns_whose_names_differ_in_their_last_letter_keep_their_levels():
    columns = {f"x{k}": ["", "aaa", "bbb", "aaa"] if k % 4 == 0 else [k, 0.5, 1.5, 2.5] for k in range(10, 40)}
    train(table(**columns, y=[0.5, 1.5, 0.25, 2.5]), *SQUARED)
    assert len(named_weights()) == 3 * 7 + 23
