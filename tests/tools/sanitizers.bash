# How a sanitized program is run. GLib's own allocator would hide faults, and its warnings are faults too.
export G_SLICE=always-malloc G_DEBUG=fatal-warnings ASAN_OPTIONS=handle_abort=1:handle_sigtrap=1 UBSAN_OPTIONS=print_stacktrace=1
