"""Usage: import.py TIMELINE DATABASE. Loads a timeline by Perfetto's rules, and fails where that would lose something.

The tables are slice(id, parent, process, track, name, category, ts, dur, args) and flow(slice_out, slice_in), in nanoseconds.
"""

import collections
import json
import sqlite3
import sys


def nanoseconds(microseconds):
    assert microseconds >= 0 and int(microseconds * 1000) == round(microseconds * 1000), microseconds
    return round(microseconds * 1000)


def read_names(events, kind, key):
    names = [(event[key], event["args"]["name"]) for event in events if event["name"] == kind]
    assert len(dict(names)) == len(names), f"a {key} is used twice"
    return dict(names)


def read_slices(events):
    """Yields each in order of time, with its id, its parent's, its start and its end."""
    stacks = collections.defaultdict(list)
    for number, event in enumerate(sorted((e for e in events if e["ph"] != "M"), key=lambda e: e["ts"])):
        start = nanoseconds(event["ts"])
        end = start + nanoseconds(event["dur"])
        stack = stacks[event["tid"]]
        while stack and stack[-1][1] <= start:
            stack.pop()
        assert not stack or end <= stack[-1][1], f"overlaps another: {event}"
        yield event, number, stack[-1][0] if stack else None, start, end
        stack.append((number, end))


def main(timeline, path):
    with open(timeline, encoding="ascii") as file:
        events = json.load(file)["traceEvents"]
    processes = read_names(events, "process_name", "pid")
    tracks = read_names(events, "thread_name", "tid")
    db = sqlite3.connect(path)
    db.executescript("""CREATE TABLE slice(id INTEGER PRIMARY KEY, parent, process, track, name, category, ts, dur, args);
                        CREATE TABLE flow(slice_out, slice_in);""")
    flying = {}
    for event, number, parent, start, end in read_slices(events):
        db.execute("INSERT INTO slice VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   (number, parent, processes[event["pid"]], tracks[event["tid"]], event["name"], event["cat"],
                    start, end - start, json.dumps(event.get("args"))))
        if event.get("flow_out"):
            assert flying.setdefault(event["bind_id"], number) == number, f"starts twice: {event}"
        if event.get("flow_in"):
            assert event["bind_id"] in flying, f"ends before it starts: {event}"
            db.execute("INSERT INTO flow VALUES (?, ?)", (flying.pop(event["bind_id"]), number))
    assert not flying, f"never end: {flying}"
    db.commit()


main(*sys.argv[1:])
