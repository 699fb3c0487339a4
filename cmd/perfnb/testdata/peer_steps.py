"""Runs asv's or Apache Otava's step detection, with its defaults, on each row of a long-form table.

It prints JSON: the seconds that detection alone took, and each row's steps by their first points.
"""

import csv
import json
import sys
import time


def asv_steps():
    from asv import step_detect

    if step_detect._rangemedian is None:
        sys.exit("asv lacks its compiled range median, so the comparison would be unfair")
    return lambda values: [segment[0] for segment in step_detect.detect_steps(values)[1:]]


def otava_steps():
    from otava.analysis import compute_change_points
    from otava.series import AnalysisOptions

    o = AnalysisOptions()

    def find(values):
        found, _ = compute_change_points(values, window_len=o.window_len, max_pvalue=o.max_pvalue, min_magnitude=o.min_magnitude)
        return [int(point.index) for point in found]

    return find


def main():
    find = {"asv": asv_steps, "otava": otava_steps}[sys.argv[1]]()
    rows = {}
    with open(sys.argv[2], newline="") as file:
        for line in csv.DictReader(file):
            rows.setdefault(line["name"], []).append(float(line["value"]))
    start = time.perf_counter()
    steps = {name: find(values) for name, values in rows.items()}
    json.dump({"seconds": time.perf_counter() - start, "steps": steps}, sys.stdout)


main()
