#!/bin/sh
# A node runs this with "describe" when it starts, and with "execute AGENT" for
# each job: the prompt is on stdin, and what goes to stdout is the answer.
set -eu

case "$1" in
describe)
  echo '{"protocol": "dsh-agora.runtime/v1", "agents": [{"agent_ref": "EXTENSION_ID"}]}'
  ;;
execute)
  printf '%s got: ' "$2"
  cat
  ;;
*)
  echo "usage: $0 describe | execute AGENT" >&2
  exit 2
  ;;
esac
