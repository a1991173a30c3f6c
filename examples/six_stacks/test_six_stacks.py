import runpy
from functools import partial
from pathlib import Path

from repot import testing


def test_each_stack_gets_what_it_needs_from_those_before_it():
    example = runpy.run_path(str(Path(__file__).with_name("six_stacks.py")))
    known = {"region": "us-west-2", "domain": "lab.example.com"}

    for stage in example["STAGES"]:
        known |= testing.run(partial(example["program"], stage, known)).exports

    assert known["urls"]["conda_store"] == "https://lab.example.com/conda-store/"
