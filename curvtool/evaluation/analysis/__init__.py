"""How close synthetic data is to real data: the paper's Table 2 and Figures 4 to 6."""

from curvtool.errors import CurvtoolError

try:
    from curvtool.evaluation.analysis.material import Material
    from curvtool.evaluation.analysis.study import analyze
except ModuleNotFoundError as error:
    raise CurvtoolError(
        f"the analysis needs {error.name}: pip install 'curvtool[analysis]'"
    ) from error

__all__ = ["Material", "analyze"]
