"""Learn to find curves from a few strokes along some of them."""

import argparse

from curvtool.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", help="an image, or a folder of them")
    add(
        "skeleton", metavar="trace", help="its strokes, or a folder of traces named like the images"
    )
    add("-o", "--output", required=True, metavar="MODEL", help="the model's folder")
    add("--unlabeled", metavar="DIR", help="more images of the same kind, to learn from too")
    add("--not-curves", metavar="FILE", help="strokes on things to leave out, or a folder of them")
    add("--complete", action="store_true", help="every curve is traced, so all else is background")
    add(
        "--no-selective",
        dest="selective",
        action="store_false",
        help="keep curves that are fainter than the traced ones",
    )
    add(
        "--masks",
        action=argparse.BooleanOptionalAction,
        help="whether the traces are full masks (default: their widths tell)",
    )
    add("--start-from", metavar="MODEL", help="go on from this model, which is faster")
    options.add_selection(parser)
    add("--minutes", type=options.positive, metavar="N", help="about how long to take")
    add("--seed", type=int, default=0, metavar="N")
    options.add_adjustments(parser)
    add("--overwrite", action="store_true", help="replace a model that MODEL holds")
    options.add_overrides(parser)


def run(args: argparse.Namespace) -> int:
    from curvtool.apis.fit import fit

    named = "unlabeled output minutes seed width_scale sensitivity overwrite not_curves complete"
    names = [*named.split(), "selective", "masks", "start_from", "channel", "stack"]
    settings = {name: getattr(args, name) for name in names}
    fit(args.image, args.skeleton, overrides=options.overrides(args), **settings)
    print(f"Next: curvtool predict {args.output} IMAGES -o RESULTS")
    return 0
