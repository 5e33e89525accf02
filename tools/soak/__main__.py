"""Long trials of `twind run --store`, against a private mosquitto on loopback."""

import argparse
import contextlib
import pathlib
import re
import signal
import sys

from tools.process.programs import Failure
from tools.soak.endure import endure
from tools.soak.kill import kill
from tools.soak.neighbours import neighbours
from tools.soak.rig import Rig

SECONDS_IN = {"": 1, "s": 1, "min": 60, "h": 3600, "d": 86400}
LOG_LINES_SHOWN = 30


def duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)(s|min|h|d|)", text)
    if not match or float(match[1]) == 0:
        raise ValueError(text)
    return float(match[1]) * SECONDS_IN[match[2]]


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def read_arguments() -> argparse.Namespace:
    shared = argparse.ArgumentParser(add_help=False)
    built = pathlib.Path(__file__).resolve().parents[2] / "build" / "twind"
    shared.add_argument("--twind", default=str(built), help="the program (default: build/twind)")
    load = argparse.ArgumentParser(add_help=False, parents=[shared])
    load.add_argument("--twins", type=count, default=200, help="each at 5 Hz (default: 200)")
    load.add_argument("--seed", type=int, default=1)

    parser = argparse.ArgumentParser(prog="python3 -m tools.soak", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("kill", parents=[load], help="kill -9 it, and count the loss")
    command.add_argument("--rounds", type=count, default=50, help="default: 50")
    command.add_argument("--most-lost", type=duration, default=1.0, metavar="D",
                         help="of any twin's readings in one round (default: 1s)")
    command = commands.add_parser("endure", parents=[load], help="watch it through a bad day")
    command.add_argument("--for", dest="length", type=duration, default=1200.0, metavar="D",
                         help="default: 20min")
    command.add_argument("--restarts", type=count, default=10, help="of the broker (default: 10)")
    command.add_argument("--ignore-memory", action="store_true",
                         help="for a sanitized build, which holds on to freed memory")
    command = commands.add_parser("neighbours", parents=[shared],
                                  help="time light twins beside a heavy one")
    command.add_argument("--twins", type=count, default=100, help="each at 1 Hz (default: 100)")
    return parser.parse_args()


def main() -> int:
    arguments = read_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.closing(Rig(arguments.twind)) as rig:
        try:
            if arguments.command == "kill":
                kill(rig, arguments.twins, arguments.seed, arguments.rounds, arguments.most_lost)
            elif arguments.command == "neighbours":
                neighbours(rig, arguments.twins)
            else:
                endure(rig, arguments.twins, arguments.seed, arguments.length, arguments.restarts,
                       judge_memory=not arguments.ignore_memory)
        except Failure as failure:
            print(f"failed: {failure}", *rig.daemon.log()[-LOG_LINES_SHOWN:], sep="\n")
            return 1
        except KeyboardInterrupt:
            print("interrupted")
            return 1
    print("passed")
    return 0


sys.exit(main())
