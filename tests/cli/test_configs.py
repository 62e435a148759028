import json
import subprocess
from pathlib import Path

import jsonschema
import pytest

from program import BINARY, BUILD, ROOT, model_bytes, report, run, train, write

CONFIGS = sorted(path for path in (ROOT / "configs").glob("*.json") if not path.name.endswith(".schema.json"))
SCHEMA = json.loads((ROOT / "configs" / "config.schema.json").read_text())


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.name)
def test_example_config_is_valid_and_runs_cleanly(config):
    jsonschema.validate(json.loads(config.read_text()), SCHEMA)
    done = run("train", "--config", config, "--json", "--quiet")
    assert done.stderr == ""
    assert json.loads(done.stdout)["validation"]["rows"] == 400


def test_every_solver_has_an_example():
    assert {json.loads(path.read_text()).get("solver", "auto") for path in CONFIGS} == set(
        SCHEMA["properties"]["solver"]["enum"]
    )


@pytest.mark.parametrize("path", ["docs/options.md", "configs/config.schema.json", "configs/experiment.schema.json"])
def test_generated_file_is_current(path):
    generated = subprocess.run([BUILD / "sparsefit-generate", Path(path).name], capture_output=True, check=True).stdout
    assert (ROOT / path).read_bytes() == generated, "run scripts/generate.sh"


@pytest.mark.parametrize(
    "flags", [["--l1", 0.01, "--no-intercept"], ["--solver", "adam", "--seed", 3, "--class-weight", "balanced"]]
)
def test_the_reported_config_repeats_the_run_from_any_folder(flags):
    config = train(write(BINARY.read_text()), *flags)[0]["config"]
    first = Path("model.json").read_bytes()
    jsonschema.validate(config, SCHEMA)
    Path("elsewhere").mkdir()
    assert model_bytes("--config", write(config, "elsewhere/again.json")) == first
    logs = [
        run("train", *words, "--quiet").stderr for words in (["--config", "elsewhere/again.json"], [BINARY, *flags])
    ]
    assert logs[0] == logs[1]
    assert "ignored" not in logs[0]


def test_flags_override_the_config_and_replace_its_whole_penalty():
    config = write({"data": str(BINARY), "C": 5, "l1_ratio": 0.5, "intercept": False, "tol": 1e-4}, "c.json")
    used = report("train", "--config", config, "--l2", 0.1, "--intercept")["config"]
    assert (used["l2"], used["intercept"], used["tol"]) == (0.1, True, 1e-4)
    assert not {"C", "l1_ratio", "l1"} & set(used)
    assert report("train", "--config", config, "-C", 2)["config"]["l1_ratio"] == 0


def test_a_config_saved_on_windows_loads():
    text = '\ufeff{\r\n  "C": 3,\r\n  "positive_class": -1,\r\n  "class_weight": {"1": 2}\r\n}\r\n'
    for encoding in ("utf-8", "utf-16-le"):
        assert report("train", BINARY, "--config", write(text.encode(encoding), "c.json"))["config"]["C"] == 3


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"batchsize": 2}, "Did you mean 'batch_size'?"),
        ({"c": 2}, "Did you mean 'C'?"),
        ({"C": "10"}, "without quotes"),
        ({"C": 0}, "above 0"),
        ({"epochs": 1.5}, "whole number"),
        ({"intercept": 0}, "true or false"),
        ({"solver": "lbgfs"}, "Did you mean lbfgs?"),
        ({"C": 1, "l1": 1}, "two ways"),
        ({"loss": None}, "Leave the key out"),
        ({"remarks": "x"}, "Remove it"),
        ({"json": True}, "not a config key"),
        ({"data": []}, "list of paths"),
    ],
)
def test_program_and_schema_refuse_a_bad_config(config, message):
    assert message in run("train", "missing.svm", "--config", write(config, "c.json"), code=2).stderr
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(config)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n "C": 1,\n}', "c.json:3:1:"),
        ('{"C": 1, "C": 2}', "twice"),
        ('{"C": Infinity}', "no NaN or Infinity"),
        ('```json\n{"C": 1}\n```', "lines of ```"),
        ("[]", "not a JSON object"),
        ("", "c.json:1:1:"),
        ("[" * 99, "nested"),
        ('{"C": 1}\0x', "NUL"),
    ],
)
def test_bad_json_is_refused(text, message):
    assert message in run("train", "missing.svm", "--config", write(text, "c.json"), code=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--epoch 3", "Did you mean --epochs?"),
        ("--type margin", "not an option of train"),
        ("-C", "-C"),
        ("-C nan", "above 0"),
        ("-C -1", "above 0"),
        ("--threads 1e9", "from 0 to 1024"),
        ("-C 1 --l2 1", "two ways"),
        ("--solver gd --l1 1", "Use --solver"),
        ("--solver adam --l1-ratio 0.5", "Use --solver"),
        ("--class-weight a", "LABEL=WEIGHT"),
        ("--loss squared --class-weight balanced", "needs classes"),
        ("--loss logistic --metric rmse", "does not suit"),
    ],
)
def test_a_bad_flag_exits_2_before_any_data_is_read(flags, message):
    assert message in run("train", "missing.svm", *flags.split(), code=2).stderr


def test_commands_and_help():
    assert "Did you mean 'train'?" in run("trian", code=2).stderr
    assert "no data" in run("train", code=2).stderr
    assert "Commands:" in run(code=2).stderr
    assert "--learning-rate" in run("train", "--help").stdout
    assert run("--version").stdout.startswith("sparsefit ")


def test_an_ignored_option_gets_a_warning():
    assert "--epochs is ignored" in run("train", BINARY, "--solver", "lbfgs", "--epochs", 3).stderr
    assert "--tol is ignored" in run("train", BINARY, "--solver", "adam", "--tol", 0.1).stderr


def test_a_choice_may_have_another_letter_case_or_stray_spaces():
    config = write({"solver": " LBFGS "}, "config.json")
    assert model_bytes(BINARY, "--config", config) == model_bytes(BINARY, "--solver", "lbfgs")
    assert [report("cv", BINARY, "--search", name, "--points", 2)["search"] for name in ("c", "C", "L2")] == [
        "C",
        "C",
        "l2",
    ]
