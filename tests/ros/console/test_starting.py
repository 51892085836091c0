from graph import Graph

from recall_ros.launching.arguments import NODES, chosen_nodes
from recall_ros.launching.faults import fatal_cause


def test_the_console_is_started_only_when_asked_for():
    assert chosen_nodes(",".join(NODES)) == [*NODES]
    assert chosen_nodes("camera", console=True) == ["camera", "console"]
    assert chosen_nodes("console") == ["console"]


def test_without_the_extra_it_says_so_and_the_other_nodes_need_none(tmp_path, monkeypatch):
    others = ", ".join(f"recall_ros.{node}.node" for node in NODES)
    hide = "import sys; sys.modules.update(aiohttp=None, psutil=None, segno=None)"
    (tmp_path / "sitecustomize.py").write_text(f"{hide}\nimport {others}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    graph = Graph("without_extra", tmp_path)
    graph.start(["console"])
    try:
        assert graph.processes["console"].wait(60) == 1
    finally:
        graph.stop()
    assert fatal_cause(graph.log().encode()).endswith("with the extra `console`")
    assert "Error" not in graph.log()
