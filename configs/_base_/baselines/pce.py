# Partial cross-entropy (Tang et al. 2018): the loss counts on the scribbles alone.
_base_ = ["./common.py"]
annotations = dict(
    type="Skeletons", traces=dict(type="Scribbles", traces="@traces"), channels="@channels"
)
