#!/bin/sh
# A command agent: agent.sh DESK. By default it does its node well, for a ticket with a one-word title.
# DESK/TITLE.NODE or DESK/all.NODE, where present, runs afterwards, with $n counting the calls.
desk=$1
prompt=$(cat)
title=${prompt#*# }
title=${title%%[!a-zA-Z0-9]*}
n=1
while [ -e "$desk/calls/$title.$SMITH_NODE.$n" ]; do n=$((n + 1)); done
printf '%s\n' "$prompt" >"$desk/calls/$title.$SMITH_NODE.$n"

grade() {
    printf '{"items": [' >"$SMITH_RESULT"
    comma=
    for id in $(printf '%s\n' "$prompt" | sed -n 's/^- \(AC-[0-9]*\):.*/\1/p'); do
        printf '%s{"id": "%s", "met": %s, "evidence": "%s"}' "$comma" "$id" "$1" "$2" >>"$SMITH_RESULT"
        comma=,
    done
    printf ']}' >>"$SMITH_RESULT"
}

case $SMITH_NODE in
plan)
    printf '# %s\n## Requirements\n- **FR-001**: It is there.\n## Acceptance\n- **AC-1** (FR-001): The file exists.\n' \
        "$title" >"$SMITH_SPEC_DIR/spec.md"
    echo 'Write one file.' >"$SMITH_SPEC_DIR/plan.md"
    echo '- [ ] T001 Write the file (FR-001)' >"$SMITH_SPEC_DIR/tasks.md"
    ;;
work) [ "$SMITH_TASK" != T001 ] || echo "$title" >>"$title.txt" ;;
review) grade true "it is in $title.txt" ;;
esac

for extra in "$desk/all.$SMITH_NODE" "$desk/$title.$SMITH_NODE"; do
    [ ! -e "$extra" ] || . "$extra"
done
