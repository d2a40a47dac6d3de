# Reading samples in the watchdog's tests.

# sampled WHERE COLUMNS: columns of the samples, where `line` is the innermost line in a test program.
sampled() {
    sql "SELECT $2 FROM (SELECT sample.*, thread = pid AS is_main, rank, (SELECT line FROM frame
        WHERE frame.process = sample.process AND frame.stack = sample.stack
        AND frame.file GLOB '*tests/*' ORDER BY level) AS line, (SELECT group_concat(function, ' ') FROM frame
        WHERE frame.process = sample.process AND frame.stack = sample.stack
        AND frame.file GLOB '*tests/*') AS functions
        FROM sample JOIN process ON process.id = sample.process) WHERE $1"
}
