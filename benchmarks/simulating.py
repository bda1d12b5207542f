"""How long `simulate` takes, and how much memory: python benchmarks/simulating.py [POSTS]"""

import sys
import tempfile
import time
from pathlib import Path

from ripplecast.simulate import simulate


def main(posts: int) -> None:
    import resource

    started = time.process_time()
    simulation = simulate(posts)
    made = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        simulation.write(folder)
        written = time.process_time()
        size = sum(path.stat().st_size for path in Path(folder).glob("*.parquet"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    reposts = simulation.posts.filter(kind="original")["reposts"]
    print(f"{posts:,} posts, {simulation.users.height:,} users, {simulation.follows.height:,} follows")
    print(f"{(reposts > 0).sum():,} cascades, the largest of {reposts.max():,} reposts")
    print(f"simulating: {made - started:.1f} CPU s; writing {size / 1e6:.0f} MB: {written - made:.1f} CPU s")
    print(f"simulating / writing: {(made - started) / (written - made):.1f}; peak memory: {peak:.2f} GB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
