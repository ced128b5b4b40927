"""Holds _abi.py to tests/abi/layout.h, which the compiler holds to abi.h."""

import ctypes
import re

import pytest
from gpuhost import _abi
from support import ROOT

PINNED = (ROOT / "tests/abi/layout.h").read_text()
FIELDS = re.findall(r"^FIELD\((\w+), (\w+), (\d+), (\d+)\);", PINNED, re.MULTILINE)
CONSTANTS = dict(re.findall(r"^CONSTANT\(GPUHOST_(\w+), (\d+)\);", PINNED, re.MULTILINE))


@pytest.mark.parametrize("struct", _abi.Sized.__subclasses__(), ids=lambda struct: struct.__name__)
def test_a_struct_has_each_field_that_lies_within_its_size(struct):
    name = "gpuhost" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), struct.__name__)
    in_c = {
        field: (int(offset), int(size))
        for owner, field, offset, size in FIELDS
        if owner == name and int(offset) < ctypes.sizeof(struct)
    }
    fields = {field: getattr(struct, field) for field, _ in struct._fields_}
    assert {field: (one.offset, one.size) for field, one in fields.items()} == in_c


def test_each_constant_has_its_value():
    ours = {name: value for name, value in vars(_abi).items() if type(value) is int}
    del ours["VERSION"]  # a plugin's own, which later hosts go on accepting
    assert ours == {name: int(CONSTANTS[name]) for name in ours}
