"""python -m benchmarks [SECTION...]: run sections, print their tables, and record them."""

import argparse
import sys
import traceback

from benchmarks import page
from benchmarks.measure import in_child
from benchmarks.records import Record, hardware
from benchmarks.sections import run_section, sections
from socialml.config import catalog

OF_MODELS = ("stages.models", "stages.proof", "stages.interfaces")


def main() -> None:
    known = sections()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "sections",
        metavar="SECTION",
        nargs="*",
        help=f"a task, stages, tables, or any of {', '.join(known)}",
    )
    add("--models", metavar="NAME", nargs="+", help="only these models' stages; records nothing")
    add("--dry", action="store_true", help="print, but record nothing")
    add("--docs", action="store_true", help="only write docs/speed.md from the recorded rows")
    arguments = parser.parse_args()
    names = arguments.sections or known
    chosen = {name: [s for s in known if name in (s, s.partition(".")[0])] for name in names}
    if unknown := sorted(set(arguments.models or []) - set(catalog.entries("model"))):
        parser.error(f"there is no model {unknown[0]}")
    if unknown := [name for name, found in chosen.items() if not found]:
        parser.error(f"there is no section {unknown[0]}. Choices: {', '.join(known)}")

    failed = []
    for section in [] if arguments.docs else [s for found in chosen.values() for s in found]:
        options = {"models": arguments.models} if arguments.models else {}
        if options and section not in OF_MODELS:
            continue
        try:  # In a process of its own, so that no section inherits another's memory or threads.
            record = Record(section, hardware(), in_child(run_section, section, options).value)
        except (Exception, SystemExit):  # the second from a command that ran in a fork
            traceback.print_exc()
            failed.append(section)
            continue
        if not record.rows:
            continue
        print(f"\n## {section}\n\n{page.markdown(record.rows)}\n{record.hardware}\n", flush=True)
        if not (arguments.dry or options):
            record.write()
    if not arguments.dry and page.PAGE.exists():
        page.PAGE.write_text(page.filled(page.PAGE.read_text("utf-8")), "utf-8")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
