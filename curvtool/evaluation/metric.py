"""The scores as an MMEngine metric."""

from collections.abc import Sequence
from typing import Any

from mmengine.evaluator import BaseMetric

from curvtool.evaluation.scores import describe_protocol, score, summarize
from curvtool.registry import METRICS


@METRICS.register_module()
class CurveMetric(BaseMetric):
    """Scores each image on its own, then averages.

    A data sample is a dict of `name` and of height x width NumPy arrays: `prediction` (bool),
    `label` (bool) and, optionally, `probability` (float) and `fov` (bool).
    """

    default_prefix = ""

    def __init__(self) -> None:
        # Through the process group, on any device. "cpu" means through files in the current folder.
        super().__init__(collect_device="gpu")

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        # One result per sample: only then can MMEngine drop the samples that pad a rank.
        for sample in data_samples:
            fov = sample.get("fov")
            scores = score(sample["prediction"], sample["label"], sample.get("probability"), fov)
            self.results.append({"name": sample["name"], "scores": scores, "fov": fov is not None})

    def compute_metrics(self, results: list[dict[str, Any]]) -> dict[str, Any]:
        """The mean of each defined score, and under "summary" all that `summarize` gives."""
        images: dict[str, dict[str, float | None]] = {}
        for index, result in enumerate(results):
            name = result["name"]
            images[f"{name} ({index})" if name in images else name] = result["scores"]
        with_fov = sum(result["fov"] for result in results)
        summary = summarize(images, describe_protocol(len(results), with_fov))
        means = {key: mean for key, mean in summary["mean"].items() if mean is not None}
        return {**means, "summary": summary}
