#!/bin/sh
# An agent with a child and a grandchild, all deaf to polite signals. Each holds
# the named pipe "family" open, so its reader sees the end when the last is gone.
# Left alone, they outlast a test's patience.
trap '' HUP INT TERM
exec 3>family
sh -c 'sh -c "echo born >&3; exec sleep 300" & wait' &
wait
