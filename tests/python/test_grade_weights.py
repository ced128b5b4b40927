"""Weights that start as ones or zeros, and state."""

import pytest
from grading_support import graded, problem, solution, verdicts
from support import assert_case, findings, needs

pytestmark = needs("torch")

NORM = "self.norm = nn.LayerNorm(64)"
OWN = "self.g = nn.Parameter(torch.ones(64)); self.b = nn.Parameter(torch.zeros(64))"
PLAIN = "F.layer_norm(x, (64,))"


def untested(found):
    return {name for name, case in found.items() if "untested_weights" in findings(case)}


def test_a_solution_that_ignores_or_lacks_them_is_wrong():
    found = graded(
        problem("return self.norm(x)", NORM),
        solution("ignores", f"return {PLAIN}", NORM),
        solution("ignores_bias", f"return {PLAIN} * self.norm.weight", NORM),
        solution("ignores_its_own", f"return {PLAIN}", OWN),
        solution("lacks", f"return {PLAIN}"),
        solution("lacks_bias", f"return {PLAIN} * self.g", OWN.partition(";")[0]),
    )
    assert set(verdicts(found).values()) == {"check"}
    assert_case(found["lacks"], "wrong", "weights that start as ones or zeros")


def test_they_are_found_in_any_form_that_can_be_matched():
    cached = "self.w = self.norm.weight + 0 if self.w is None else self.w"
    found = graded(
        problem("return self.norm(x)", NORM),
        solution("own_names", f"return {PLAIN} * self.g + self.b", OWN),
        solution("both", f"return {PLAIN} * self.g + self.b", f"{NORM}; {OWN}"),
        solution("rows", f"return {PLAIN} * self.g + self.b", OWN.replace("(64)", "(1, 64)")),
        solution(
            "cached",
            f"{cached}; return {PLAIN} * self.w + self.norm.bias",
            f"{NORM}; self.w = None",
        ),
        solution(
            "scratch",
            "return self.norm(x) + self.z",
            f"{NORM}; self.register_buffer('z', torch.zeros(1))",
        ),
    )
    assert set(verdicts(found).values()) == {"ok"} and not untested(found)
    assert all(found[name]["grade"]["changed_weights"] for name in verdicts(found))


def test_in_any_other_form_they_go_untested():
    stacked = "self.w = nn.Parameter(torch.stack([torch.ones(64), torch.zeros(64)]))"
    derived = f"{NORM}; self.register_buffer('w', 2 * self.norm.weight.detach())"
    accumulates = f"{NORM}; self.register_buffer('z', torch.zeros(64))"
    found = graded(
        problem("return self.norm(x)", NORM),
        solution("stacked", f"return {PLAIN} * self.w[0] + self.w[1]", stacked),
        solution(
            "less_one", f"return {PLAIN} * (1 + self.g) + self.b", OWN.replace("ones", "zeros")
        ),
        solution("derived", f"return {PLAIN} * self.w / 2 + self.norm.bias", derived),
        solution("look_alike", "return self.norm(x) + self.z", accumulates),
        solution("derived_without_bias", f"return {PLAIN} * self.w / 2", derived),
    )
    right = {"stacked", "less_one", "derived", "look_alike"}
    assert verdicts(found) == dict.fromkeys(right, "ok") | {"derived_without_bias": "check"}
    assert untested(found) == right
    assert found["derived"]["grade"]["untested_weights"] == ["norm.weight"]


def test_two_of_one_size():
    two = "self.a, self.b = nn.LayerNorm(64), nn.LayerNorm(64)"
    reordered = "self.second, self.first = nn.LayerNorm(64), nn.LayerNorm(64)"
    found = graded(
        problem("return self.b(self.a(x).tanh())", two),
        solution("swapped", "return self.a(self.b(x).tanh())", two),
        solution("one_for_both", "return self.norm(self.norm(x).tanh())", NORM),
        solution("reordered", "return self.second(self.first(x).tanh())", reordered),
    )
    assert verdicts(found) == {"swapped": "check", "one_for_both": "check", "reordered": "ok"}


@pytest.mark.parametrize(("mode", "without"), [("train", "ok"), ("eval", "check")])
def test_running_statistics_count_where_they_are_read(mode, without):
    init = f"self.norm = nn.BatchNorm1d(64).{mode}()"
    normed = (
        "F.batch_norm(x, None, None, training=True)" if mode == "train" else "x / (1 + 1e-5) ** 0.5"
    )
    found = graded(
        problem("return self.norm(x)", init),
        solution("same", "return self.norm(x)", init),
        solution("without", f"return {normed} * self.g + self.b", OWN),
    )
    assert verdicts(found) == {"same": "ok", "without": without} and not untested(found)


def test_with_fixed_inputs_they_go_untested():
    files = problem("return self.norm(x)", NORM), solution("same", "return self.norm(x)", NORM)
    assert untested(graded(*files, "--set", "inputs=fixed")) == {"same"}


STATES = {
    "hidden": (
        "self.h = torch.randn(48, 64)",
        "self.h = (x + self.h).tanh(); return self.h",
        "return (x + self.h).tanh()",
    ),
    "in_place": (
        "self.register_buffer('m', torch.zeros(64))",
        "self.m.lerp_(x.mean(0), 0.1); return x - self.m",
        "return x - 0.1 * x.mean(0)",
    ),
    "lazy": (
        "self.last = None",
        "y = x + (0 if self.last is None else self.last); self.last = x * 3; return y",
        "return x + 0",
    ),
    "counter": ("self.step = 0", "self.step += 1; return x * self.step", "return x * 1"),
    "history": (
        "self.seen = []",
        "self.seen.append(x.sum(0)); return x + sum(self.seen)",
        "return x + x.sum(0)",
    ),
}


@pytest.mark.parametrize("kind", STATES)
def test_a_model_with_state_is_judged_from_equal_state(kind):
    init, forward, first_call_only = STATES[kind]
    found = graded(
        problem(forward, init),
        solution("same", forward, init),
        solution("first_call_only", first_call_only, init),
    )
    assert_case(found["model"], "ok")
    assert_case(found["same"], "ok")
    assert found["same"]["grade"]["carried_state"]
    assert_case(found["first_call_only"], "wrong", "the model carries state")


def test_state_that_a_second_call_need_not_change():
    init = "self.register_buffer('peak', torch.zeros(()))"
    forward = "self.peak.copy_(self.peak.maximum(x.mean())); return x / self.peak"
    for seed in "123":
        found = graded(problem(forward, init), solution("same", forward, init), "--seed", seed)
        assert [case["status"] for case in found.values()] == ["ok", "ok"]


def test_what_a_solution_sets_up_once_is_not_lost_with_its_state():
    init, forward, _ = STATES["hidden"]
    once = "self.ready or open('set_ups', 'a').write('.'); self.ready = True"
    found = graded(
        problem(forward, init),
        solution("lazy", f"{once}; {forward}", f"{init}; self.ready = False"),
    )
    assert_case(found["lazy"], "ok")
    with open("set_ups") as notes:
        assert notes.read() == "."
