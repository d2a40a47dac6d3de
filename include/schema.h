/* The SQLite form of a trace, shared by per-process and merged databases. docs/schema.md explains it. */
#ifndef P2PTRACE_SCHEMA_H
#define P2PTRACE_SCHEMA_H

enum {
    SCHEMA_APPLICATION_ID = 0x50325054, /* "P2PT" */
    SCHEMA_VERSION = 2,
};

#define SCHEMA_SQL(...) #__VA_ARGS__

/* Only process.id and call.id are unique in a database; every other id counts within its process. */
/* clang-format off */
#define SCHEMA_TABLES SCHEMA_SQL( \
    CREATE TABLE process(id INTEGER PRIMARY KEY, launch TEXT, launcher TEXT, job TEXT, \
        host TEXT, boot_id TEXT, pid INTEGER, parent_pid INTEGER, birth INTEGER, \
        rank INTEGER NOT NULL, world_rank INTEGER, world_size INTEGER, \
        launcher_rank INTEGER, launcher_size INTEGER, local_rank INTEGER, \
        executable TEXT, command TEXT, directory TEXT, \
        start_ns INTEGER, last_ns INTEGER, heartbeat_ns INTEGER, exit_ns INTEGER, exit_code INTEGER, \
        dropped_calls INTEGER, gap_start_ns INTEGER, gap_end_ns INTEGER, \
        lost_facts INTEGER, damaged_records INTEGER, journal_digest INTEGER); \
    CREATE TABLE property(process INTEGER, name TEXT, value TEXT, \
        PRIMARY KEY(process, name)) WITHOUT ROWID; \
    CREATE TABLE environment(process INTEGER, name TEXT, value TEXT, \
        PRIMARY KEY(process, name)) WITHOUT ROWID; \
    CREATE TABLE blind_spot(process INTEGER, layer TEXT, reason TEXT, \
        PRIMARY KEY(process, layer)) WITHOUT ROWID; \
    CREATE TABLE gpu(process INTEGER, device INTEGER, uuid TEXT, pci TEXT, name TEXT, \
        PRIMARY KEY(process, device)) WITHOUT ROWID; \
    CREATE TABLE module(process INTEGER, id INTEGER, path TEXT, build_id TEXT, base INTEGER, \
        file_size INTEGER, file_mtime_ns INTEGER, note TEXT, \
        PRIMARY KEY(process, id)) WITHOUT ROWID; \
    CREATE TABLE frame(process INTEGER, stack INTEGER, level INTEGER, module INTEGER, offset INTEGER, \
        inlined INTEGER NOT NULL DEFAULT 0, function TEXT, file TEXT, line INTEGER, \
        PRIMARY KEY(process, stack, level)) WITHOUT ROWID; \
    CREATE TABLE site(process INTEGER, id INTEGER, api TEXT, name TEXT, symbol TEXT, classes INTEGER, \
        route TEXT, language TEXT, stack INTEGER, stack_complete INTEGER, \
        module INTEGER, file TEXT, line INTEGER, calls INTEGER, failures INTEGER, total_ns INTEGER, \
        PRIMARY KEY(process, id)) WITHOUT ROWID; \
    CREATE TABLE payload(process INTEGER, id INTEGER, args TEXT, details TEXT, \
        result INTEGER, result_name TEXT, failed INTEGER, context INTEGER, device INTEGER, \
        PRIMARY KEY(process, id)) WITHOUT ROWID; \
    CREATE TABLE buffer(process INTEGER, payload INTEGER, position INTEGER, role TEXT, access TEXT, \
        address INTEGER, bytes INTEGER, kind TEXT, device INTEGER, \
        allocation INTEGER, allocation_bytes INTEGER, \
        PRIMARY KEY(process, payload, position)) WITHOUT ROWID; \
    CREATE TABLE counter(process INTEGER, comm TEXT, kind TEXT, peer INTEGER, tag INTEGER, count INTEGER); \
    CREATE TABLE call(id INTEGER PRIMARY KEY, process INTEGER, parent INTEGER, depth INTEGER, \
        thread INTEGER, site INTEGER, payload INTEGER, repeats INTEGER, start_ns INTEGER, end_ns INTEGER, \
        sequence INTEGER, superseded_ns INTEGER);)

/* New in version 2. The argument is TABLE, or TEMP TABLE to make up for their absence from an older file. */
#define SCHEMA_WATCH_TABLES(TABLE) SCHEMA_SQL( \
    CREATE TABLE watch(process INTEGER PRIMARY KEY, stall_ns INTEGER, progress_ns INTEGER, \
        resumed_ns INTEGER, longest_beat_ns INTEGER); \
    CREATE TABLE sample(process INTEGER, id INTEGER, thread INTEGER, name TEXT, reason TEXT, \
        time_ns INTEGER, state TEXT, system_call TEXT, file TEXT, stack INTEGER, quality TEXT, note TEXT, \
        signal INTEGER, address INTEGER, exit_code INTEGER, \
        PRIMARY KEY(process, id)) WITHOUT ROWID;)

/* Users' queries depend on these names and columns. CROSS JOIN keeps the rows in call order. */
#define SCHEMA_VIEWS SCHEMA_SQL( \
    CREATE VIEW calls AS SELECT c.id AS id, c.parent AS parent, c.depth AS depth, p.host AS host, \
        p.pid AS pid, p.rank AS rank, c.thread AS thread, s.api AS api, s.name AS name, \
        s.language AS language, y.args AS args, y.result AS result, y.result_name AS result_name, \
        y.device AS device, g.uuid AS gpu, c.repeats AS repeats, c.start_ns AS start_ns, \
        c.end_ns AS end_ns, m.path AS module, s.file AS file, s.line AS line \
        FROM call c CROSS JOIN process p ON p.id = c.process \
        CROSS JOIN site s ON s.process = c.process AND s.id = c.site \
        CROSS JOIN payload y ON y.process = c.process AND y.id = c.payload \
        LEFT JOIN gpu g ON g.process = c.process AND g.device = y.device \
        LEFT JOIN module m ON m.process = c.process AND m.id = s.module; \
    CREATE VIEW buffers AS SELECT c.id AS call, b.role AS role, b.address AS address, b.bytes AS bytes, \
        b.kind AS kind, b.device AS device, g.uuid AS gpu \
        FROM call c CROSS JOIN buffer b ON b.process = c.process AND b.payload = c.payload \
        LEFT JOIN gpu g ON g.process = c.process AND g.device = b.device; \
    CREATE VIEW frames AS SELECT c.id AS call, f.level AS level, m.path AS module, f.offset AS offset, \
        f.function AS function, f.file AS file, f.line AS line \
        FROM call c CROSS JOIN site s ON s.process = c.process AND s.id = c.site \
        CROSS JOIN frame f ON f.process = c.process AND f.stack = s.stack \
        LEFT JOIN module m ON m.process = c.process AND m.id = f.module;)
/* clang-format on */

#endif
