from tools.benchmarks.timing import Timer, compare, markdown


def test_works_take_turns_and_each_gets_the_median_of_its_own_times(monkeypatch):
    clock, order = [0.0], []
    costs = dict(a=iter([9, 1, 5, 2]), b=iter([9, 3, 3, 8]))

    def work(name):
        order.append(name)
        clock[0] += next(costs[name])

    monkeypatch.setattr(Timer, "now", lambda self: clock[0])
    assert Timer(repeats=3).medians(lambda: work("a"), lambda: work("b")) == [2, 3]
    assert "".join(order) == "abababab"


def test_a_row_says_which_side_was_faster():
    rows = [compare("a", 0.010, "peer", 2.0), compare("b", 3.2, "base", 2.0)]
    assert markdown(rows).splitlines()[2:] == [
        "| a | 10 ms | peer: 2 s | 200 times as fast |",
        "| b | 3.2 s | base: 2 s | 1.6 times as long |",
    ]
