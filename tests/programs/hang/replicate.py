"""Usage: replicate.py MERGED.db. Grows a job of 3 ranks to 1,024: rank 1 becomes rank 511, and all others are as rank 2."""

import sqlite3
import sys

SIZE = 1024
PID_LIMIT = 1 << 22  # a copy with a real rank's pid would pass for its exec
database = sqlite3.connect(sys.argv[1])
(model,) = database.execute("SELECT id FROM process WHERE rank = 2").fetchone()
(stride,) = database.execute("SELECT max(id) + 1 FROM call").fetchone()
database.execute("UPDATE process SET rank = 511 WHERE rank = 1")
database.execute("CREATE TEMP TABLE copies(copy INTEGER)")
database.executemany("INSERT INTO copies VALUES(?)", [(rank,) for rank in range(1, SIZE) if rank not in (2, 511)])

for (table,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    key = "id" if table == "process" else "process"
    changes = {key: f"copy + {SIZE}"}
    if table == "process":
        changes |= {"rank": "copy", "pid": f"copy + {PID_LIMIT}"}
    if table == "call":
        changes |= {name: f"{name} + copy * {stride}" for name in ("id", "parent")}
    values = ", ".join(changes.get(name, f'"{name}"') for name in columns)
    database.execute(f"INSERT INTO {table} SELECT {values} FROM {table}, copies WHERE {key} = {model}")

database.executescript(f"""
    UPDATE process SET world_rank = rank, launcher_rank = rank, world_size = {SIZE}, launcher_size = {SIZE};
    UPDATE payload SET details = json_replace(details, '$.members', '0-{SIZE - 1}', '$.new_size', {SIZE},
        '$.new_rank', (SELECT rank FROM process WHERE process.id = payload.process));
""")
