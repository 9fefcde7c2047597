"""The commands that messages make from the one that was typed."""

import pytest
from typer.main import get_command

from fourfold._cli.command_line import TypedCommand
from fourfold._cli.commands import app

FLAGS = {
    flag.name: flag
    for name in ("report", "compare")
    for flag in get_command(app).commands[name].params
    if flag.name != "files"
}


@pytest.mark.parametrize("name", FLAGS)
def test_a_flag_that_is_left_out_takes_its_own_value_and_no_other_word(name):
    flag = FLAGS[name]
    for spelling in flag.opts:
        typed = ["report", spelling, *([] if flag.is_flag else ["value"]), "a.csv"]
        assert TypedCommand(typed).changed({name: None}) == "fourfold report a.csv"
