"""List the cached stages, or delete them. Saved models do not depend on the cache."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["list", "clear"], nargs="?", default="list")


def run(args: argparse.Namespace) -> int:
    from curvtool.utils import cache

    if args.action == "clear":
        deleted, kept = cache.clear()
        print(f"Deleted {len(deleted)} stages from {cache.cache_root()}")
        if kept:
            print(f"Kept {len(kept)} that a run is using")
        return 0
    in_use, total = cache.in_use(), 0
    for folder in cache.entries():
        total += (size := cache.size_of(folder))
        print(f"{size / 1e6:9.1f} MB  {folder.name}{'  (in use)' * (folder.stem in in_use)}")
    print(f"{total / 1e6:9.1f} MB  in {cache.cache_root()}")
    return 0
